"""A sparse matrix in plain NumPy arrays, so that a web process need not load SciPy."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mining.spans import spans

Floats = NDArray[np.float32]


class SparseRows(NamedTuple):
    """Row `n` has the `columns` and `values` at `starts[n]:starts[n + 1]`."""

    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: Floats

    @classmethod
    def of(
        cls,
        rows: NDArray[Any],
        columns: NDArray[Any],
        values: NDArray[Any],
        row_count: int,
        merge: np.ufunc = np.add,
    ) -> Self:
        """From cells in any order. The values of a cell that comes several times are merged."""
        cells = rows.astype(np.int64) << 32 | columns
        order = cells.argsort()
        cells = cells[order]
        firsts = np.flatnonzero(np.diff(cells, prepend=-1))
        cells, values = cells[firsts], merge.reduceat(values[order], firsts)
        starts = cells.searchsorted(np.arange(row_count + 1, dtype=np.int64) << 32)
        return cls(starts, cells.astype(np.int32), values.astype(np.float32))

    @property
    def row_count(self) -> int:
        return len(self.starts) - 1

    def rows(self) -> NDArray[np.intp]:
        """The row of each cell."""
        return np.arange(self.row_count).repeat(np.diff(self.starts))

    def row(self, number: int) -> tuple[NDArray[np.int32], Floats]:
        cells = slice(self.starts[number], self.starts[number + 1])
        return self.columns[cells], self.values[cells]

    def take(self, rows: NDArray[Any]) -> Self:
        cells, _ = spans(self.starts, rows)
        starts = np.append(0, (self.starts[rows + 1] - self.starts[rows]).cumsum())
        return type(self)(starts, self.columns[cells], self.values[cells])

    def row_sums(self, by_cell: Floats) -> Floats:
        """Add up, for each row, the numbers that are given for its cells."""
        sums, filled = np.zeros(self.row_count, np.float32), self.starts[:-1] < self.starts[1:]
        sums[filled] = np.add.reduceat(by_cell, self.starts[:-1][filled])
        return sums

    def dot(self, vector: Floats) -> Floats:
        products = vector[self.columns]
        products *= self.values
        return self.row_sums(products)

    def times(self, other: Self) -> Self:
        """The matrix product."""
        cells, own = spans(other.starts, self.columns)
        values = self.values[own] * other.values[cells]
        return self.of(self.rows()[own], other.columns[cells], values, self.row_count)
