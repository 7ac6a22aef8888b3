"""Tell products apart as a shopper does: by their names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from mining.text import words


class Name(NamedTuple):
    text: str
    words: frozenset[str]


@lru_cache(maxsize=10_000)
def name(text: str) -> Name:
    folded = text.casefold()
    plain = re.sub(r"[,.;:'\"-](?!\d)|(?<!\d)[,.;:]", " ", folded)  # "1.5" and "-5" keep theirs
    telling = (word for word in words(text) if len(word) > 1 and word.isalpha())  # no sizes or model numbers
    return Name(" ".join(plain.split()), frozenset(telling))


def crowds(candidate: Name, above: Sequence[Name]) -> bool:
    """Whether it would be the third or later of its kind, and its kind would then fill over half the list.

    Names are of one kind if they share two words or more, and at least half of the shorter one's.
    """
    own = candidate.words
    if len(own) < 2 or len(above) < 2:
        return False
    alike = sum(2 * len(own & other.words) >= max(4, min(len(own), len(other.words))) for other in above)
    return alike >= 2 and 2 * (alike + 1) > len(above) + 1
