"""A column of text that is worked on once for each distinct value, not once for each cell.

Nothing here hands Python values to Arrow, which would spend half a second importing pandas.
"""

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
_UNCLEAN = r"[^ \pL\pN\pP\pS]|[\x{1100}-\x{11FF}]"  # controls, and accents or Hangul that are not composed


def clean(cell: str) -> str:
    """A cell on one line, without padding or control characters, and with accents spelt one way."""
    cell = cell if cell.isprintable() else " ".join(cell.translate(_INVISIBLE).split())
    return normalize("NFC", cell.strip())


def to_arrow(values: Numbers | Iterable[str]) -> pa.Array:
    if isinstance(values, np.ndarray):
        buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
        return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)
    encoded = [text.encode(errors="ignore") for text in values]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(ends), pa.py_buffer(b"".join(encoded)))


def to_mask(flags: pa.Array) -> Mask:
    return np.from_dlpack(flags.cast(pa.uint8())).view(bool)


def _rising(texts: pa.Array) -> bool:
    longer = np.diff(np.from_dlpack(pc.binary_length(texts)))
    return bool(longer.min(initial=0) == 0 and (to_mask(pc.less(texts[:-1], texts[1:])) | (longer > 0)).all())


@dataclass(frozen=True, eq=False)
class Column:
    """Cell `i` is `texts[codes[i]]`. The texts are distinct, and some may be unused."""

    codes: Numbers
    texts: pa.Array
    position: int = -1  # in the file, from 0

    @classmethod
    def of(cls, cells: pa.Array | Iterable[str], position: int = -1) -> "Column":
        """Order numbers mostly rise. Then they are distinct, and hashing them would take longest of all."""
        array = cells if isinstance(cells, pa.Array) else to_arrow(cells)
        if all(_rising((runs := pc.run_end_encode(part)).values) for part in (array[:999], array)):
            sizes = np.diff(np.from_dlpack(runs.run_ends), prepend=0)
            return cls(np.arange(len(sizes), dtype=np.int32).repeat(sizes), runs.values, position)
        encoded = array.dictionary_encode()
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
        if self.used.all():
            return self
        texts = self.texts.take(to_arrow(np.flatnonzero(self.used)))
        return Column((self.used.cumsum(dtype=np.int32) - 1).take(self.codes), texts, self.position)

    def recode(self, texts: pa.Array | Iterable[str]) -> "Column":
        """With each text replaced by its counterpart."""
        return Column.of(texts, self.position).take(self.codes)

    def map(self, change: Callable[[str], str]) -> "Column":
        return self.recode(map(change, self.values))

    def replace(self, pattern: str, replacement: str) -> "Column":
        """For a pattern that no whole number matches."""
        found = self.matches(pattern).any()
        return self.recode(pc.replace_substring_regex(self.texts, pattern, replacement)) if found else self

    def cleaned(self) -> "Column":
        """As `map(clean)`, which is slow and seldom needed."""
        trimmed = pc.ascii_trim(self.texts, " ")
        column = self if trimmed.equals(self.texts) else self.recode(trimmed)
        plain = to_mask(pc.ascii_is_printable(trimmed)).all() or not column.matches(_UNCLEAN).any()
        return column if plain else column.map(clean)

    def where(self, test: Callable[[str], object]) -> Mask:
        return self.marked(np.fromiter(map(test, self.values), bool, len(self.values)))

    def among(self, words: Iterable[str]) -> Mask:
        """The cells that are one of these lower-case words, in any case."""
        return self.marked(to_mask(pc.is_in(pc.utf8_lower(self.texts), to_arrow(words))))

    def marked(self, texts: Mask) -> Mask:
        """The cells that hold one of the marked texts."""
        return texts.take(self.codes) if texts.any() else np.zeros(len(self), bool)

    def matches(self, pattern: str) -> Mask:
        """The cells that the pattern is found in. Whole numbers are passed over, which saves much time."""
        found = ~to_mask(pc.ascii_is_decimal(self.texts))
        if found.any():
            words = self.texts.take(to_arrow(np.flatnonzero(found)))
            found[found] = to_mask(pc.match_substring_regex(words, pattern))
        return self.marked(found)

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

    def by(self, group: "Column") -> "Column":
        """For each text of `group`, the last filled cell of this column that stands beside it."""
        codes, cells = np.full(len(group.texts), -1, self.codes.dtype), filled_runs(self, group)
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
    """The pairs of values that stand side by side, and how often."""
    codes, (lefts, rights) = left.pairs(right)
    return zip(lefts.to_pylist(), rights.to_pylist(), np.bincount(codes).tolist(), strict=True)


def filled_runs(left: Column, right: Column, within: Mask | None = None) -> Numbers:
    """The first cell of each run in which both columns are filled and stay the same.

    The lines of an order mostly make one run, so what holds for the order is quicker to work out from these.
    """
    starts = np.ones(len(left), bool)
    starts[1:] = (left.codes[1:] != left.codes[:-1]) | (right.codes[1:] != right.codes[:-1])
    if within is not None:
        starts[1:] |= ~within[:-1]
        starts &= within
    cells = np.flatnonzero(starts)
    return cells[left.take(cells).filled() & right.take(cells).filled()]


def filled_above(filled: Mask) -> Numbers:
    """For each cell, the nearest filled one at or above it; the first cell where there is none."""
    return np.maximum.accumulate(np.where(filled, np.arange(len(filled)), 0))


def fill_gaps(times: Numbers, first: float) -> Numbers:
    """An order with no date stays beside the one above it."""
    return np.nan_to_num(times[filled_above(~np.isnan(times))], nan=first)
