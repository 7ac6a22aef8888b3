"""Recognise a basket a row with no header. Any table can be read so, and nonsense would come of most."""

import re
from collections import Counter
from itertools import chain

from mining.errors import InputError
from mining.files.columns import quoted
from mining.files.headers import NAME_THE_COLUMNS, check_named_columns, known_headings, missing_column
from mining.files.layout import Layout, column_of, padding_of
from mining.files.one_hot import FLAGS, YES
from mining.files.options import FileOptions
from mining.files.tables import TITLE_ROWS, Row, Table

_REMARK = re.compile(r"sep=|#\s|# ?$|#[^\W\d]+:|@\w+=|(exported|generated|report)\b.*[:\d]", re.IGNORECASE)


def basket_rows(table: Table, filled: list[int], options: FileOptions) -> Layout:
    """`filled` lists the rows of the head that are not empty."""
    top = filled[0] if options.skip_rows is not None else _below_title(table.head, filled)
    rows = [row for row in table.head[top:] if any(row)]
    if options.layout is None and table.has_header is None:
        _refuse_other_tables(rows, options)
    check_named_columns([""] * max(map(len, rows)), options)
    roles = {
        role: int(options.columns[role]) - 1 for role in options.columns.keys() & {"order", "date", "status"}
    }
    return Layout("baskets", top, roles=roles, item_separator=options.item_separator)


def _below_title(head: list[Row], filled: list[int]) -> int:
    """The first basket's row: below any remarks, and below a title that an empty row sets off."""
    filled = filled[next((at for at, top in enumerate(filled) if not _REMARK.match(head[top][0])), 0) :]
    first = filled[0]
    gap = next((at for at, top in enumerate(filled[:8]) if top != first + at), 0)
    above = [text for top in filled[:gap] for text in head[top] if text]
    below = filled[gap:]
    if not gap or below[-1] - below[0] >= 1.5 * len(below) - 1:  # every other row may be empty
        return first
    if not set(above).isdisjoint(chain.from_iterable(head[below[0] :])):
        return first
    if len(above) == 1 and len(above[0].split()) > 1:
        return below[0]
    raise InputError(
        f"Row {first + 1} ({quoted(above[0])}) may be a title or a basket. "
        f"Give --skip-rows {below[0]} to start below it, or --skip-rows {first} to keep it."
    )


def _refuse_other_tables(rows: list[Row], options: FileOptions) -> None:
    if sum(map(_repeats_flags, rows)) > len(rows) / 2:
        raise InputError(
            "The layout is unclear: the rows hold flags such as 0 and 1, with no row of product names above. "
            "Add the names, or give --layout baskets if the flags are products."
        )
    padding = padding_of(rows)
    rows = [["" if text in padding else text for text in row] for row in rows]
    seen = Counter(chain.from_iterable(rows))
    even = _even(rows)
    for row in rows[:TITLE_ROWS]:
        headings = known_headings([text for text in row if seen[text] == 1])
        if headings >= 2 or (headings and even and row is rows[0]):
            raise missing_column(row, options)
    if all(sum(map(bool, row)) == 1 for row in rows) and not options.item_separator:
        raise InputError(
            "Every row has one cell. Give --separator, or --item-separator if that cell lists the products, "
            "or --layout baskets if each basket does hold one product."
        )
    headed = all(seen[text] == 1 for text in rows[0] if text) and len(rows[0]) >= max(map(len, rows))
    for position in range(min(map(len, rows))):
        if _holds_keys(rows, position, seen, even or headed):
            raise InputError(
                f"The layout is unclear: column {position + 1} ({quoted(rows[1][position])}, …) does not "
                f"look like products. For a line of an order a row, {NAME_THE_COLUMNS}, by heading or "
                "number. For a basket a row give --layout baskets, with any --order-column or --date-column."
            )
    placed = {(position, text) for row in rows for position, text in enumerate(row) if text}
    apart = len(placed) == len(seen.keys() - {""})  # no value is in two columns
    if even and headed and apart and max(seen[text] for _, text in placed) > 1 and len(rows) > 3:
        raise missing_column(rows[0], options)


def _repeats_flags(row: Row) -> bool:
    flags = [text for text in row if text.lower() in YES | {"0", "0.0", "false", "no"}]
    words = sum(text.lower() not in FLAGS and not text.isdecimal() for text in row)
    return len(set(flags)) < len(flags) and (not words or not YES.isdisjoint(map(str.lower, flags)))


def _even(rows: list[Row]) -> bool:
    """Whether the rows have one number of cells, as those of a table have and baskets have not."""
    sizes = Counter(sum(map(bool, row)) for row in rows)
    return len(rows) > 2 and sizes.most_common(1)[0][1] >= 0.9 * len(rows)


def _holds_keys(rows: list[Row], position: int, seen: Counter[str], tabular: bool) -> bool:
    """Products turn up in any column; order numbers and dates have digits, and keep to their own."""
    cells = column_of(rows, position)
    own = Counter(cells)
    if len(rows) < 3 or not all(re.search(r"\d", text) and seen[text] == own[text] for text in cells[1:]):
        return False
    others = [text for text in seen if text and text not in own]
    among_words = 2 * sum(text[-1].isalpha() for text in others) > len(others)
    return tabular or among_words or len(own) == len(rows) > 5
