"""How a table holds its orders."""

from dataclasses import dataclass, field

from mining.files.columns import quoted
from mining.files.tables import Row

KINDS = {"lines": "a line of an order a row", "baskets": "a basket a row", "one-hot": "a product a column"}


@dataclass(frozen=True)
class Layout:
    kind: str
    top: int  # rows above the header, or above the first basket
    header: Row = field(default_factory=list)
    roles: dict[str, int] = field(default_factory=dict)  # role -> position of its column
    slots: list[int] | None = None  # the product columns of a basket; None for all that have no role
    item_separator: str | None = None

    @property
    def skip(self) -> int:
        return self.top + bool(self.header)

    def heading(self, position: int) -> str:
        heading = cell(self.header, position)
        return quoted(heading) if heading else str(position + 1)

    def __str__(self) -> str:
        start = f", from row {self.top + 1}" if self.top else ""
        roles = [f"{role.replace('_', ' ')}: {self.heading(at)}" for role, at in self.roles.items()]
        if self.kind == "one-hot":
            used = {*self.roles.values(), *(self.slots or [])}
            roles += [
                f"ignored: {quoted(name)}" for at, name in enumerate(self.header) if name and at not in used
            ]
        return KINDS[self.kind] + start + (f" ({', '.join(roles)})" if roles else "")


def padding_of(rows: list[Row]) -> set[str]:
    """What fills out short baskets. NA is a product, unless it comes twice running at the end of a row."""
    fillers = {"NA", "N/A", "None", "null", "0", "-", "?"}
    return {"", "nan", "NaN", "NULL"} | {row[-1] for row in rows if row[1:] and row[-1] == row[-2]} & fillers


def cell(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def column_of(rows: list[Row], position: int) -> list[str]:
    return [cell(row, position) for row in rows]


def rows_below(head: list[Row], top: int) -> list[Row]:
    return [row for row in head[top + 1 :] if any(row)]
