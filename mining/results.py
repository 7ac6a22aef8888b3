"""What itemsets and rules share: held as arrays, made into Python objects or frames only on request."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, repeat
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from mining.compiled import run_threads
from mining.display import html_table, item_list, readable
from mining.encoding.codes import encode_close_integers
from mining.search.tree import Nodes, PrefixTree
from mining.validation import one_of

Row = TypeVar("Row")

ROWS_AT_A_TIME = 1 << 16  # their columns stay in the processor's cache
ROWS_SHOWN = 20


@dataclass(frozen=True, eq=False)
class Members:
    """A column of sets: row `r` holds the item codes `codes[starts[r]:starts[r + 1]]`."""

    starts: NDArray[np.int64]
    codes: NDArray[np.int32]
    items: Sequence[Any]  # code -> the caller's own item

    def tolist(self) -> list[frozenset[Any]]:
        flat = map(self.items.__getitem__, self.codes.tolist())
        return list(map(frozenset, map(islice, repeat(flat), np.diff(self.starts).tolist())))

    def to_arrow(self) -> Any:
        import pyarrow as pa

        return pa.LargeListArray.from_arrays(self.starts, pa.array(self.items).take(self.codes))


@dataclass(frozen=True, eq=False, repr=False)
class Results(ABC, Generic[Row]):
    """Index with a number for one row, or with a slice, a mask or an array of positions for fewer rows."""

    tree: PrefixTree
    nodes: Nodes  # a row for each result
    items: Sequence[Any]  # code -> the caller's own item
    threads: int
    names: Mapping[Any, str] = field(default_factory=dict)  # item -> its name

    set_columns: ClassVar[tuple[str, ...]]
    numeric_columns: ClassVar[tuple[str, ...]]
    usual_columns: ClassVar[tuple[str, ...]]  # the numeric ones that a table shows

    @abstractmethod
    def _set_nodes(self) -> Nodes:
        """A row for each of `set_columns`."""

    @abstractmethod
    def _rows(self) -> Iterator[Row]: ...

    def _compute(self, column: str) -> Any:
        return getattr(self, column)

    def _members(self, nodes: Nodes) -> Members:
        return Members(*self.tree.spell(nodes, self.tree.codes, self.threads), self.items)

    def _sets(self) -> NDArray[np.object_]:
        """A row of frozensets for each of `set_columns`. Equal sets are one object."""
        nodes = self._set_nodes()
        flat = nodes.ravel()
        places: NDArray[Any]
        if encoded := encode_close_integers(flat):
            places, distinct = encoded[0], flat[encoded[1]]
        else:
            distinct, places = np.unique(flat, return_inverse=True)
        sets = self._members(distinct).tolist()
        return np.fromiter(sets, object, len(sets)).take(places).reshape(nodes.shape)

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} from {self.tree.counts[0]:,} baskets>"

    def _repr_html_(self) -> str:
        """The first rows, for a notebook."""
        headings = (*self.set_columns, *self.usual_columns)
        rows = [
            [item_list(getattr(row, name), self.names) for name in self.set_columns]
            + [readable(getattr(row, name)) for name in self.usual_columns]
            for row in self[:ROWS_SHOWN]
        ]
        shown = f"; the first {ROWS_SHOWN}" if len(self) > ROWS_SHOWN else ""
        return html_table(headings, rows, caption=repr(self)[1:-1] + shown)

    def __iter__(self) -> Iterator[Row]:
        for first in range(0, len(self), ROWS_AT_A_TIME):
            yield from self[first : first + ROWS_AT_A_TIME]._rows()

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice | NDArray[Any]) -> Self: ...
    def __getitem__(self, index: int | slice | NDArray[Any]) -> Row | Self:
        if isinstance(index, int | np.integer):
            return next(self[np.array([index])]._rows())
        return replace(self, nodes=self.nodes[index])

    def sorted_by(self, column: str) -> Self:
        """Best first, then commonest first. The best is the highest, but for `p_value` the lowest."""
        values = getattr(self, one_of("The column to sort by", column, self.numeric_columns))
        return self[np.lexsort((-getattr(self, "count"), values if column == "p_value" else -values))]  # noqa: B009

    def to_pandas(self) -> Any:
        """A pandas DataFrame, with each set of items as a frozenset."""
        import pandas as pd

        numbers = self._numbers(*self.numeric_columns)
        sets = {
            name: pd.Series(row, dtype=object, copy=False)
            for name, row in zip(self.set_columns, self._sets(), strict=True)
        }
        return pd.DataFrame(sets | numbers, copy=False)

    def to_polars(self) -> Any:
        """A polars DataFrame, with each set of items as a list."""
        import polars as pl

        members = map(self._members, self._set_nodes())
        sets = {
            name: pl.Series(each.to_arrow()) for name, each in zip(self.set_columns, members, strict=True)
        }
        return pl.DataFrame(sets | self._numbers(*self.numeric_columns))

    def _numbers(self, *names: str) -> dict[str, NDArray[Any]]:
        """New arrays, which a frame may keep. Made a piece at a time, they need little memory besides."""
        block = np.empty((len(names), len(self)))  # one allocation is much quicker to fill than several
        columns = {
            name: row.view(np.int64) if name in ("count", "length") else row
            for name, row in zip(names, block, strict=True)
        }

        def fill(first: int) -> None:
            part = self[first : first + ROWS_AT_A_TIME]
            for name, column in columns.items():
                column[first : first + ROWS_AT_A_TIME] = part._compute(name)

        run_threads(fill, range(0, len(self), ROWS_AT_A_TIME), self.threads)
        return columns


def braces(items: frozenset[Any]) -> str:
    return "{" + ", ".join(sorted(map(str, items))) + "}"
