"""A file's order lines as text, whatever its layout, and which of them are still held to be sales."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from mining.files.columns import Column, Mask, Numbers, clean, to_arrow
from mining.files.evidence import MISSING, NOT_BOUGHT, TEXT, YES, kind
from mining.files.headings import ITEM_ROLES, Layout, name_of, rows_from
from mining.files.options import Choices, FileOptions, UnclearFileError
from mining.files.tables import Table

_Batch = tuple[Numbers, list[Column]]
_SEVERAL = ("order", "shop", "status", "returned", "void")  # of other roles, only the best column counts


class Cells:
    """The product columns are not cleaned yet: a line break in them may end an item of a list."""

    def __init__(self, table: Table, layout: Layout, progress: Callable[[float], object]) -> None:
        self.layout, skip = layout, layout.top + bool(layout.header)
        self.body = rows_from(table.head, skip)  # the first rows below the header
        self.left_out: Counter[str] = Counter()  # lines, by reason
        self.notes: list[str] = []  # what the user should know of the reading
        roles = {role: at if role in _SEVERAL else at[:1] for role, at in layout.roles.items()}
        roles.pop("ignore", None)
        positions = sorted(set(chain(*roles.values())))
        numbers, batches = [], []
        for rows, columns in _batches(table, layout, skip, positions):
            numbers.append(rows)
            batches.append(columns)
            progress(table.file.tell() / table.size)
        self.rows = np.concatenate(numbers)  # each line's row in the file
        self.kept: Mask = np.ones(len(self.rows), bool)
        found = {}
        for at in positions:
            found[at] = Column.concatenate([each.pop(0) for each in batches], at)
            progress(1)
        self.columns = {role: [found[at] for at in roles[role]] for role in roles}
        self.clean(*roles.keys() - ITEM_ROLES)
        if layout.kind != "lines":
            self["name"] = Column.concatenate([each.pop() for each in batches])
        if layout.kind == "one-hot":
            flags = Column.concatenate([each.pop() for each in batches]).cleaned()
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
        """What to give an option so that it means these columns."""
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
            raise self.refusal(column, int(lines.argmax()), problem, choices)

    def refusal(self, column: Column, line: int, problem: str, choices: Choices | None) -> UnclearFileError:
        place = f"Row {self.rows[line]}, column {self.headings(column)}"
        shown = repr(column[line][:60]) if column[line] else "the empty cell"
        return UnclearFileError(f"{place}: {shown} {problem}", choices)

    def parse(self, role: str, column: Column, convert: Callable[[str], float]) -> Numbers:
        """A number for each of the column's texts, or NaN. `convert` raises with the end of a sentence."""
        numbers, sold = np.full(len(column.values), np.nan), column.take(self.kept)
        option = f"{role}_column"
        ignoring: Choices = {"it can be ignored": {option: "none"}} if hasattr(FileOptions, option) else {}
        for code, text in enumerate(column.values):
            try:
                numbers[code] = np.nan if text.lower() in MISSING else convert(text)
            except ValueError as error:
                if sold.used[code]:
                    shown = self[role] if role == "date" else column  # dates come here by the hour
                    self.refuse(shown, column.codes == code, str(error), getattr(error, "choices", ignoring))
        return numbers


def _batches(table: Table, layout: Layout, skip: int, wanted: list[int]) -> Iterator[_Batch]:
    """Each line's row, and its columns. Where a row is a basket, its product comes last."""
    header, lines, one_hot = layout.header, layout.kind == "lines", layout.kind == "one-hot"
    width = len(header) or max(map(len, table.head)) if lines or one_hot else 0
    for above, columns, rows in table.batches(skip, width, wanted, whole=not lines):
        if lines:
            yield np.arange(above + 1, above + 1 + len(columns[0]), dtype=np.int32), columns
            continue
        texts, starts = Column.of(rows.flatten()), np.from_dlpack(rows.offsets)
        said = texts.map(lambda text: kind(clean(text)) if one_hot else clean(text))
        cells = np.flatnonzero(~said.where((NOT_BOUGHT if one_hot else table.padding).__contains__))
        row = np.repeat(np.arange(len(rows), dtype=np.int32), np.diff(starts))[cells]
        position = cells + starts[0] - starts[row]
        # Numbered headings may stop short of the longest basket.
        keep = np.isin(position, layout.slots) | (position >= len(header))
        keep &= ~np.isin(position, list(chain(*layout.roles.values())))
        columns = [column.take(row[keep]) for column in columns] + [texts.take(cells[keep]).compact()]
        yield row[keep] + (above + 1), columns + ([Column.of(header).take(position[keep])] if one_hot else [])
