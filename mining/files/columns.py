"""A dictionary-encoded column of text, worked on once for each distinct value."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Numbers = NDArray[Any]

_INVISIBLE = dict.fromkeys([*range(9), *range(14, 28), 127, 0x200B, *range(0xD800, 0xE000), 0xFEFF])
_UNCLEAN = r"^ | $|[^ \pL\pN\pP\pS]|[\x{1100}-\x{11FF}]"  # matches any text that `clean` would change


def clean(cell: str) -> str:
    """A cell on one line, without padding or control characters, and with accents spelt one way."""
    cell = cell if cell.isprintable() else " ".join(cell.translate(_INVISIBLE).split())
    return normalize("NFC", cell.strip())


def to_arrow(values: Numbers | Iterable[str]) -> pa.Array:
    """As `pa.array`, which would spend half a second importing pandas."""
    if isinstance(values, np.ndarray):
        buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
        return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)
    encoded = [text.encode(errors="ignore") for text in values]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded)))


def to_mask(flags: pa.Array) -> Mask:
    return np.from_dlpack(flags.cast(pa.uint8())).view(bool)


@dataclass(frozen=True, eq=False)
class Column:
    """Cell `i` is `texts[codes[i]]`. The texts are distinct, and some may be unused."""

    codes: Numbers
    texts: pa.Array
    position: int = -1  # in the file, from 0

    @classmethod
    def of(cls, cells: pa.Array | Iterable[str], position: int = -1) -> "Column":
        encoded = (cells if isinstance(cells, pa.Array) else to_arrow(cells)).dictionary_encode()
        narrow = np.int16 if len(encoded.dictionary) < 2**15 else np.int32
        return cls(np.from_dlpack(encoded.indices).astype(narrow), encoded.dictionary, position)

    @classmethod
    def concatenate(cls, parts: Sequence["Column"], position: int = -1) -> "Column":
        merged = cls.of(pa.concat_arrays([part.texts for part in parts]))
        tables = np.split(merged.codes, np.cumsum([len(part.texts) for part in parts[:-1]], dtype=int))
        codes = [table.take(part.codes) for table, part in zip(tables, parts, strict=True)]
        return cls(np.concatenate(codes), merged.texts, position)

    @cached_property
    def values(self) -> list[str]:
        return list(self.texts.to_pylist())

    @cached_property
    def used(self) -> Mask:
        used = np.zeros(len(self.texts), bool)
        used[self.codes] = True
        return used

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, cell: Any) -> str:
        return str(self.texts[int(self.codes[cell])].as_py())

    def tolist(self) -> list[str]:
        return list(map(self.values.__getitem__, self.codes.tolist()))

    def take(self, cells: Numbers | slice) -> "Column":
        everything = not isinstance(cells, slice) and cells.dtype == bool and cells.all()
        return self if everything else Column(self.codes[cells], self.texts, self.position)

    def count(self, cells: Numbers) -> int:
        """The number of distinct texts in these cells."""
        return int(np.count_nonzero(self.take(cells).used))

    def compact(self) -> "Column":
        """The same cells, without the texts that are unused."""
        texts = self.texts.take(to_arrow(np.flatnonzero(self.used)))
        return Column((self.used.cumsum(dtype=np.int32) - 1).take(self.codes), texts, self.position)

    def recode(self, texts: pa.Array | Iterable[str]) -> "Column":
        """The same cells, with `texts[i]` in place of text `i`."""
        return Column.of(texts, self.position).take(self.codes)

    def map(self, change: Callable[[str], str]) -> "Column":
        return self.recode(map(change, self.values))

    def replace(self, pattern: str, replacement: str) -> "Column":
        return self.recode(pc.replace_substring_regex(self.texts, pattern, replacement))

    def cleaned(self) -> "Column":
        return self.map(clean) if self.matches(_UNCLEAN).any() else self

    def where(self, test: Callable[[str], object]) -> Mask:
        return self.marked(np.fromiter(map(test, self.values), bool, len(self.values)))

    def among(self, words: Iterable[str]) -> Mask:
        """The cells that are one of these lower-case words, in any case."""
        return self.marked(to_mask(pc.is_in(pc.utf8_lower(self.texts), to_arrow(words))))

    def marked(self, texts: Mask) -> Mask:
        """Turn a mask of the distinct texts into a mask of the cells."""
        return texts.take(self.codes) if texts.any() else np.zeros(len(self), bool)

    def matches(self, pattern: str) -> Mask:
        return self.marked(to_mask(pc.match_substring_regex(self.texts, pattern)))

    def filled(self) -> Mask:
        return ~self.marked(np.from_dlpack(pc.binary_length(self.texts)) == 0)

    def only(self, cells: Mask, other: "Column | None" = None) -> "Column":
        """These cells of this column; the rest are those of `other`, or blank."""
        if cells.all():
            return self
        both = Column.concatenate([self, other or Column.of([""])])
        return Column(np.where(cells, *np.split(both.codes, [len(self)])), both.texts, self.position)

    def otherwise(self, other: "Column") -> "Column":
        return self.only(self.filled(), other)

    def last_by(self, group: "Column") -> "Column":
        """One cell for each text of `group`: the last filled one in that group's rows."""
        codes, cells = np.full(len(group.texts), -1, self.codes.dtype), self.filled() & group.filled()
        codes[group.codes[cells]] = self.codes[cells]
        return Column(codes.clip(0), self.texts).only(codes >= 0)

    def pairs(self, other: "Column") -> tuple[Numbers, list[pa.Array]]:
        """A code for each cell's pair of texts, and the two halves of the distinct pairs."""
        size = max(len(other.texts), 1)
        encoded = to_arrow(self.codes.astype(np.int64) * size + other.codes).dictionary_encode()
        left, right = map(to_arrow, np.divmod(np.from_dlpack(encoded.dictionary), size))
        return np.from_dlpack(encoded.indices), [self.texts.take(left), other.texts.take(right)]

    def joined(self, other: "Column") -> "Column":
        codes, halves = self.pairs(other)
        return Column(codes, pc.binary_join_element_wise(*halves, to_arrow([" / "])[0]), self.position)


def count_pairs(left: Column, right: Column) -> Iterator[tuple[str, str, int]]:
    codes, (lefts, rights) = left.pairs(right)
    return zip(lefts.to_pylist(), rights.to_pylist(), np.bincount(codes).tolist(), strict=True)


def filled_above(filled: Mask) -> Numbers:
    """For each cell, the nearest filled one at or above it; the first cell where there is none."""
    return np.maximum.accumulate(np.where(filled, np.arange(len(filled)), 0))


def fill_gaps(times: Numbers, first: float) -> Numbers:
    """Give an undated order the time of the one above, so that sorting keeps it in place."""
    return np.nan_to_num(times[filled_above(~np.isnan(times))], nan=first)
