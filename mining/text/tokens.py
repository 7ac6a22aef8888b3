"""Split a product's text into words, and words into letter grams, in any language."""

import html
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

MOST_CHARACTERS = 4000  # of a text; the rest is not read
LONGEST_WORD = 40  # letters; the rest is cut off
GRAM_SIZES = (3, 4)

# Scripts that put no space between words: Thai and Lao, Burmese, Khmer, Japanese kana, and Han.
UNSPACED_RUN = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+)")
FIRST_HAN, LAST_HAN = 0x3400, 0x9FFF
ACCENTS = range(0x300, 0x370)  # of Latin, Greek and Cyrillic letters; other scripts' marks are vowels
MARKUP = re.compile(r"<(script|style)\b.*?(</\1|$)>?|<[a-z/!][^<>]*(>|$)", re.IGNORECASE | re.DOTALL)


def words(text: str) -> list[str]:
    """The words of a text, in lower case, without accents or HTML.

    >>> words("<b>Crème</b> BRÛLÉE &amp; Größe-2")
    ['creme', 'brulee', 'grosse', '2']

    Where a script has no spaces, every two neighbouring characters stand for a word.

    >>> words("有机绿茶 500g")
    ['有机', '机绿', '绿茶', '500g']
    """
    text = html.unescape(MARKUP.sub(" ", text[:MOST_CHARACTERS]))
    if text.isascii():
        found = text.translate(ASCII_FOLDED).split()
    else:
        folded = unicodedata.normalize("NFC", "".join(map(_folded, text)))
        found = UNSPACED_RUN.sub(_in_twos, folded).split()
    return [word[:LONGEST_WORD] for word in found]


@cache
def _folded(character: str) -> str:
    """The character in lower case and without its accent, or a space if it is no part of a word."""
    category = unicodedata.category(character)
    if category == "Cf":  # invisible, as is the soft hyphen inside a long German word
        return ""
    if category[0] not in "LMN":  # letters, marks and numbers
        return " "
    parts = unicodedata.normalize("NFKD", character).casefold()
    return "".join(part for part in parts if ord(part) not in ACCENTS)


ASCII_FOLDED = {code: _folded(chr(code)) for code in range(128)}


def _in_twos(run: re.Match[str]) -> str:
    twos = " ".join(map("".join, pairwise(run[0])))
    return f" {twos or run[0]} "


def letter_grams(vocabulary: Sequence[str]) -> tuple[NDArray[np.intp], NDArray[np.uint64]]:
    """Every run of three or four letters in these words: the number of its word, and a hash of its letters.

    Grams let "Teetasse" match "Kaffeetasse". A word's start and end count as letters. A Han character has
    a meaning by itself, so it is a gram too.
    """
    letters = np.frombuffer(f" {' '.join(vocabulary)} ".encode("utf-32-le"), np.uint32).astype(np.uint64)
    word_at = (letters == ord(" ")).cumsum() - 1  # a space belongs to the word that follows it
    is_han = (letters >= FIRST_HAN) & (letters <= LAST_HAN)
    owners, hashes = [word_at[is_han]], [letters[is_han]]
    for size in GRAM_SIZES:
        firsts = np.arange(len(letters) - size + 1)
        firsts = firsts[word_at[firsts] == word_at[firsts + size - 2]]  # only the last may be a new space
        hashed = np.zeros(len(firsts), np.uint64)
        for offset in range(size):
            hashed = hashed * np.uint64(0x9E3779B97F4A7C15) + letters[firsts + offset]
        owners.append(word_at[firsts])
        hashes.append(hashed)
    return np.concatenate(owners), np.concatenate(hashes)
