"""A column of text that is worked on once for each distinct value, not once for each cell."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mining.errors import InputError

Mask = NDArray[np.bool_]
Positions = NDArray[np.integer[Any]]

_INVISIBLE = dict.fromkeys([*range(9), *range(14, 28), 127, 0x200B, *range(0xD800, 0xE000), 0xFEFF])


def clean(cell: str) -> str:
    """A cell on one line, without padding or control characters, and with accents spelt one way."""
    if not cell.isprintable():
        cell = " ".join(cell.translate(_INVISIBLE).split())
    return normalize("NFC", cell.strip())


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 60 else f"{cell[:60]}…")


@dataclass(frozen=True)
class Column:
    """Cell `i` is `values[codes[i]]`. A value may be listed twice, or be unused."""

    codes: NDArray[np.int32]
    values: list[str]

    @classmethod
    def of(cls, cells: Iterable[str]) -> Self:
        index: defaultdict[str, int] = defaultdict(count().__next__)
        codes = np.fromiter(map(index.__getitem__, cells), np.int32)
        return cls(codes, list(index))

    @classmethod
    def blank(cls, size: int) -> Self:
        return cls(np.zeros(size, np.int32), [""])

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, position: int) -> str:
        return self.values[int(self.codes[position])]

    def tolist(self) -> list[str]:
        return list(map(self.values.__getitem__, self.codes.tolist()))

    def take(self, cells: Mask | Positions) -> Self:
        return type(self)(self.codes[cells], self.values)

    def map(self, change: Callable[[str], str]) -> Self:
        return type(self)(self.codes, list(map(change, self.values)))

    def array(self, convert: Callable[[str], Any], dtype: DTypeLike) -> NDArray[Any]:
        return np.fromiter(map(convert, self.values), dtype, len(self.values))[self.codes]

    def where(self, test: Callable[[str], object]) -> Mask:
        return self.array(test, bool)

    def filled(self) -> Mask:
        return np.ones(len(self), bool) if all(self.values) else self.array(bool, bool)

    def otherwise(self, other: "Column") -> Self:
        """This column, with its blank cells taken from `other`."""
        codes = np.where(self.filled(), self.codes, other.codes + len(self.values))
        return type(self)(codes, self.values + other.values)

    def compact(self) -> Self:
        """The same cells, with each value in use listed once, in order of appearance."""
        first = np.full(len(self.values), len(self))
        np.minimum.at(first, self.codes, np.arange(len(self)))
        used = np.argsort(first)[: np.count_nonzero(first < len(self))]
        distinct = self.of(map(self.values.__getitem__, used.tolist()))
        renumbered = np.zeros(len(self.values), np.int32)
        renumbered[used] = distinct.codes
        return type(self)(renumbered[self.codes], distinct.values)


def count_pairs(left: Column, right: Column) -> Iterator[tuple[str, str, int]]:
    """The pairs of values that stand side by side, and how often."""
    pairs, counts = np.unique(
        left.codes.astype(np.int64) * len(right.values) + right.codes, return_counts=True
    )
    lefts, rights = np.divmod(pairs, len(right.values))
    return zip(
        Column(lefts, left.values).tolist(),
        Column(rights, right.values).tolist(),
        counts.tolist(),
        strict=True,
    )


@dataclass(frozen=True)
class Cells:
    """Some thousands of order lines as text: a column for each role, and each line's row in the file."""

    rows: NDArray[np.int64]
    columns: dict[str, Column]
    headings: dict[str, str]

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Column:
        return self.columns[role] if role in self.columns else Column.blank(len(self))

    def take(self, lines: Mask | Positions) -> "Cells":
        kept = {role: column.take(lines) for role, column in self.columns.items()}
        return Cells(self.rows[lines], kept, self.headings)

    def replace(self, **columns: Column) -> "Cells":
        return Cells(self.rows, self.columns | columns, self.headings)

    def refuse(self, role: str, lines: Mask, problem: str) -> None:
        """Raise for the first of `lines`, if there is one."""
        if lines.any():
            line = int(lines.argmax())
            cell = quoted(self[role][line]) if self[role][line] else "the empty cell"
            raise InputError(f"Row {self.rows[line]}, column {self.headings[role]}: {cell} {problem}")

    def parse(self, role: str, convert: Callable[[str], float]) -> NDArray[np.float64]:
        """Numbers, NaN for a blank cell. `convert` raises ValueError with the end of a sentence."""
        column = self[role].compact()
        numbers = np.full(len(column.values), np.nan)
        for code, value in enumerate(column.values):
            try:
                numbers[code] = convert(value) if value else np.nan
            except ValueError as error:
                self.refuse(role, column.codes == code, str(error))
        return numbers[column.codes]
