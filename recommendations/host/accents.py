"""Match text whatever its accents, so that "puree" finds "purée".

The three databases share no function or collation for this, but they all have regular expressions.
"""

import re
import unicodedata
from collections import defaultdict
from typing import Any

from django.db.models import Func, IntegerField, Q
from django.db.models.functions import Length
from django.db.models.lookups import GreaterThan

# Latin, Greek and Cyrillic. In other scripts a mark usually makes another letter, which a search should keep.
ALPHABETS = (range(0xC0, 0x250), range(0x370, 0x500), range(0x1E00, 0x1F00))
STROKED = {"ø": "o", "ł": "l", "đ": "d", "ı": "i"}  # Unicode does not take these apart
COMBINING = "[\u0300-\u036f]"  # an accent that is stored as a character of its own


def _plain_letters() -> dict[str, str]:
    letters = (chr(code) for codes in ALPHABETS for code in codes if chr(code).isalpha())
    bare = {letter: unicodedata.normalize("NFD", letter)[0].casefold() for letter in letters}
    return {letter: STROKED.get(plain, plain) for letter, plain in bare.items()}


PLAIN = _plain_letters()
SPELLINGS: defaultdict[str, str] = defaultdict(str)
for _letter, _plain in PLAIN.items():
    SPELLINGS[_plain] += _letter


def fold(text: str) -> str:
    """In lower case and without accents."""
    letters = (PLAIN.get(letter, letter) for letter in unicodedata.normalize("NFC", text))
    return re.sub(COMBINING, "", "".join(letters)).casefold()


def contains(path: str, word: str) -> Q:
    """The condition that a text field holds the word with any accents, or with "ß" for "ss".

    SQLite calls Python for each regular expression, so that is tried only on text that is not plain ASCII.
    """
    plain = fold(word)
    pattern = "".join(map(_any_spelling, re.findall("ss|.", plain, re.DOTALL)))
    beyond_ascii = GreaterThan(_ByteLength(path), Length(path))
    return Q((f"{path}__icontains", plain)) | Q(beyond_ascii, (f"{path}__iregex", pattern))


class _ByteLength(Func):
    function = "OCTET_LENGTH"
    output_field = IntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="LENGTH(CAST(%(expressions)s AS BLOB))")


def _any_spelling(letter: str) -> str:
    if letter == "ss":
        return f"(?:ß|ẞ|{_any_spelling('s') * 2})"
    return f"[{letter}{SPELLINGS[letter]}]{COMBINING}*" if letter in SPELLINGS else re.escape(letter)
