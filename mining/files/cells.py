"""Order lines as a column of text for each role, and which of them count as sales."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from mining.files.columns import Column, Mask, Numbers, clean, to_arrow
from mining.files.evidence import MISSING, NOT_BOUGHT, TEXT, YES, kind
from mining.files.headings import ITEM_ROLES, Layout, name_of
from mining.files.options import Choices, UnclearFileError
from mining.files.tables import Table

_SEVERAL = ("order", "shop", "status", "returned", "void")  # of other roles, only the best column counts


class Cells:
    """Product columns are cleaned later, as a line break in them may separate listed items."""

    def __init__(self, table: Table, layout: Layout, progress: Callable[[float], object]) -> None:
        self.layout, self.options = layout, table.options
        self.times: Numbers = np.empty(0)  # seconds since 1970 for each distinct date
        self.left_out: Counter[str] = Counter()  # lines, by reason
        self.notes: list[str] = []  # for the summary
        roles = {role: cols if role in _SEVERAL else cols[:1] for role, cols in layout.roles.items()}
        roles.pop("ignore", None)
        positions = sorted(set(chain(*roles.values())))
        batches = []
        for batch in _batches(table, layout, positions):
            batches.append(batch)
            progress(table.file.tell() / table.size)
        self.rows = np.concatenate([rows for rows, _ in batches])  # each line's row in the file
        self.kept: Mask = np.ones(len(self.rows), bool)
        found = {col: Column.concatenate([each.pop(0) for _, each in batches], col) for col in positions}
        self.columns = {role: [found[col] for col in roles[role]] for role in roles}
        self.clean(*roles.keys() - ITEM_ROLES)
        if layout.kind != "lines":
            self["name"] = Column.concatenate([each.pop() for _, each in batches])
        if layout.kind == "one-hot":
            flags = Column.concatenate([each.pop() for _, each in batches]).cleaned()
            self["quantity"] = flags.map(lambda text: "1" if kind(text) == YES else text)
            if (wrong := flags.where(lambda text: kind(text) == TEXT)).any():
                flags = replace(flags, position=layout.header.index(self["name"][wrong.argmax()]))
                self.refuse(flags, wrong, "is not 0, 1, true, false or a quantity.")

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Column:
        return (self.of(role) or [Column(np.zeros(len(self.rows), np.int16), to_arrow([""]))])[0]

    def __setitem__(self, role: str, column: Column) -> None:
        self.columns[role] = [column]

    def of(self, *roles: str) -> list[Column]:
        return [column for role in roles for column in self.columns.get(role, [])]

    def clean(self, *roles: str) -> None:
        self.columns |= {role: [each.cleaned() for each in self.of(role)] for role in roles if role in self}

    def headings(self, *columns: Column) -> str:
        return " + ".join(self.layout.heading(column.position) for column in columns)

    def names(self, *columns: Column) -> list[str]:
        return [name_of(self.layout.header, column.position) for column in columns]

    def leave_out(self, lines: Mask, reason: str) -> None:
        if count := np.count_nonzero(lines & self.kept):
            self.left_out[reason] += int(count)
            self.kept &= ~lines

    def leave_out_by(self, reasons: Column, wording: str) -> None:
        for reason in filter(None, reasons.values):
            self.leave_out(reasons.where(reason.__eq__), wording.format(reason))

    def refuse(self, column: Column, lines: Mask, problem: str, choices: Choices | None = None) -> None:
        """Raise for the first of `lines` that is kept, if there is one."""
        if (lines := lines & self.kept).any():
            line = lines.argmax()
            place = f"Row {self.rows[line]}, column {self.headings(column)}"
            shown = repr(column[line][:60]) if column[line] else "the empty cell"
            raise UnclearFileError(f"{place}: {shown} {problem}", choices)

    def parse(self, role: str, column: Column, convert: Callable[[str], float]) -> Numbers:
        """A number or NaN for each distinct text. `convert` raises a ValueError such as "is not a date"."""
        numbers, sold = np.full(len(column.values), np.nan), column.take(self.kept)
        option = f"{role}_column"
        ignoring: Choices = {"it can be ignored": {option: "none"}} if hasattr(self.options, option) else {}
        for code, text in enumerate(column.values):
            try:
                numbers[code] = np.nan if text.lower() in MISSING else convert(text)
            except ValueError as error:
                if sold.used[code]:
                    shown = self[role] if role == "date" else column  # `column` lacks the minutes
                    self.refuse(shown, column.codes == code, str(error), getattr(error, "choices", ignoring))
        return numbers


def _batches(table: Table, layout: Layout, wanted: list[int]) -> Iterator[tuple[Numbers, list[Column]]]:
    """Each line's row number, and the wanted columns. A basket's row gives a line for each product."""
    header, one_hot = layout.header, layout.kind == "one-hot"
    for above, columns, rows in table.batches(layout, wanted):
        if layout.kind == "lines":
            yield np.arange(above + 1, above + 1 + len(columns[0]), dtype=np.int32), columns
            continue
        texts, starts = Column.of(chain(*rows)), np.cumsum([0, *map(len, rows)])
        meant = texts.map(lambda text: kind(clean(text)) if one_hot else clean(text))
        cells = np.flatnonzero(~meant.where((NOT_BOUGHT if one_hot else table.padding).__contains__))
        row = np.repeat(np.arange(len(rows), dtype=np.int32), np.diff(starts))[cells]
        position = cells - starts[row]
        # Numbered headings may stop short of the longest basket.
        keep = np.isin(position, layout.products) | (position >= len(header))
        keep &= ~np.isin(position, layout.columns(*layout.roles))
        columns = [column.take(row[keep]) for column in columns] + [texts.take(cells[keep]).compact()]
        yield row[keep] + (above + 1), columns + ([Column.of(header).take(position[keep])] if one_hot else [])
