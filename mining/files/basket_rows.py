"""Read a file with no known header as a basket a row, unless it looks like a table."""

import re
from collections import Counter
from itertools import chain

from mining.files import evidence, headings
from mining.files.evidence import FLAGS, kind, missing_column, mostly, propose_columns
from mining.files.headings import Layout, Row, column_of, distinct
from mining.files.options import BASKETS, Choices, UnclearFileError
from mining.files.tables import Table

_REMARK = re.compile(r"sep=|#\s|# ?$|#[^\W\d]+:|(exported|generated|report)\b.*[:\d]", re.IGNORECASE)
_OVERRIDE = "If each row is a basket of products, give --layout baskets."


def find_basket_rows(table: Table, filled: list[int]) -> Layout:
    """`filled` numbers the rows that are not empty."""
    top = filled[0] if table.options.skip_rows is not None else _below_title(table.head, filled)
    rows = [["" if text in table.padding else text for text in row] for row in table.head[top:] if any(row)]
    if table.options.layout is None:
        _refuse_tables(rows, _count_products(rows, table), top, table)
    return Layout("baskets", top, [], rows, headings.roles_of([""] * max(map(len, rows)), table.options))


def _below_title(head: list[Row], filled: list[int]) -> int:
    """The row of the first basket: below any remarks, and below a title that an empty row sets off."""
    filled = filled[next((n for n, top in enumerate(filled) if not _REMARK.match(head[top][0])), 0) :]
    title_rows = next((n for n, top in enumerate(filled[:8]) if top != filled[0] + n), 0)
    title, below = [text for top in filled[:title_rows] for text in head[top] if text], filled[title_rows:]
    double_spaced = below[-1] - below[0] >= 1.5 * len(below) - 1
    if not title or double_spaced or not set(title).isdisjoint(chain(*head[below[0] :])):
        return filled[0]
    if len(title) == 1 and " " in title[0]:
        return below[0]
    choices: Choices = {"it is a title": {"skip_rows": below[0]}}
    choices["it is a basket"] = {"skip_rows": filled[0], "layout": "baskets"}
    raise UnclearFileError(f"Row {filled[0] + 1} ({title[0][:60]!r}) may be a title or a basket.", choices)


def _count_products(rows: list[Row], table: Table) -> Counter[str]:
    """Refuses rows of flags, and rows that were not split into cells."""
    cells = list(filter(None, chain(*rows)))
    flags = [[text for text in row if text and kind(text) in FLAGS] for row in rows]
    if 2 * sum(len(row) for row in flags if len(set(row)) < len(row)) > len(cells):
        raise UnclearFileError(f"The rows hold flags, with no row of product names above. {_OVERRIDE}")
    if table.fimi or table.options.item_separator or any(sum(map(bool, row)) != 1 for row in rows):
        return Counter(cells)
    if not mostly(r".*[,;|].*|[\[{(].*", cells, 0):
        spaces = {"spaces divide products": {"separator": " ", "layout": "baskets"}}
        raise UnclearFileError(f"Every row has one cell. Is a --separator needed? {_OVERRIDE}", spaces)
    return Counter(part.strip(" []{}()'\"") for text in cells for part in re.split("[,;|]", text))


def _refuse_tables(rows: list[Row], seen: Counter[str], top: int, table: Table) -> None:
    """In baskets, a product can turn up in any column, and the first row is like the others."""
    first, sizes = list(filter(None, rows[0])), Counter(sum(map(bool, row)) for row in rows)
    rectangular = len(rows) > 2 and any(size > 1 and sizes[size] >= 0.9 * len(rows) for size in sizes)
    header, body = (rows[0], rows[1:]) if not table.fimi and _first_row_differs(rows, seen) else ([], rows)
    width = min(map(len, body)) if max(sizes) > 1 else 0
    keys = [col for col in range(width) if _holds_keys(body, col, header, rectangular, table.fimi)]
    as_baskets = {} if rectangular and header and keys else _as_baskets(keys, header, body, top)
    for n, row in enumerate(rows[: headings.TITLE_ROWS]):
        known = headings.count_known([text for text in row if seen[text] == 1])
        if known >= 2 or (known and row is header and (rectangular or len(first) == 1)):
            role = "item" if "order" in headings.roles_of(row, table.options) else "order"
            below = rows[n + 1 :] if rectangular or n else []
            raise missing_column(role, row, below, {} if rectangular else as_baskets)
    if keys or (header and table.options.skip_rows is None and _confirms_header(rows, seen, rectangular)):
        doubt = f"column {keys[0] + 1} does not look like products" if keys else "row 1 may be a header"
        as_lines = propose_columns(header, body) if len(set(map(len, body))) == 1 else {}
        cause = f"The layout is unclear: {doubt}, and no order column is known among {', '.join(first)[:400]}"
        advice = f"Give --order-column and --item-column a heading or number. {_OVERRIDE}"
        choices = as_lines | as_baskets if len(sizes) < 3 else as_baskets | as_lines
        raise UnclearFileError(f"{cause}. {advice}", choices)


def _first_row_differs(rows: list[Row], seen: Counter[str]) -> bool:
    """Whether its cells never recur, even with other digits in them."""
    first = list(filter(None, rows[0]))
    patterns = {"0", *(re.sub(r"\d+", "0", text) for text in set(chain(*rows[1:])))}
    new = [seen[text] == 1 and re.sub(r"\d+", "0", text) not in patterns for text in first]
    return len(rows) > 2 and (all(new) or (new[0] and headings.count_known(first[:1]) > 0))


def _confirms_header(rows: list[Row], seen: Counter[str], rectangular: bool) -> bool:
    """A first row that differs may just hold products that sold once, so it takes one more sign."""
    size, cells = sum(map(bool, rows[0])), seen.total()
    placed = {(col, text) for row in rows for col, text in enumerate(row) if text}
    values_keep_to_columns = rectangular and len(placed) == len(seen) < cells
    has_numeric_column = any(mostly(r"\d+", column_of(rows[1:], col)) for col in range(len(rows[0])))
    all_others_recur = (len(rows) > 9 or size == 1) and list(seen.values()).count(1) - size <= cells / 50
    return len(rows) > 3 and (values_keep_to_columns or has_numeric_column or all_others_recur)


def _holds_keys(body: list[Row], col: int, header: Row, rectangular: bool, fimi: bool) -> bool:
    """Whether a column holds order numbers, dates or prices. All of those have digits."""
    cells, values = column_of(body, col), distinct(body, col)
    if len(body) + bool(header) < 3 or not all(re.search(r"\d", text) for text in cells):
        return False
    others = [text for row in body for text in row[:col] + row[col + 1 :]]
    exclusive = set(cells).isdisjoint(others)  # its values are in no other column
    unique_codes = exclusive and len(body) > (50 if cells[0].isdecimal() else 4)
    counter = evidence.is_counter(cells) and (len(body) > 4 or col == 0)
    may_be_orders = rectangular and col < 2 and values > 2 + len(body) / 50 and len(body[0]) < 20
    in_a_table = not fimi and (rectangular or bool(header) or mostly(r".*[^\W\d]", others, 0.5))
    return (
        (values == len(body) and (unique_codes or counter))
        or (may_be_orders and (evidence.stand_together(cells) or (len(body) > 20 and len(body[0]) < 3)))
        or (exclusive and in_a_table)
        or evidence.are_dates_or_amounts(cells)
    )


def _as_baskets(keys: list[int], header: Row, body: list[Row], top: int) -> Choices:
    """The options that read a basket a row, without the header and the key columns."""
    names = [headings.name_of(header, col) for col in keys]
    options: dict[str, object] = {"layout": "baskets"}
    if header and all(map(str.isdecimal, names)):
        options["skip_rows"] = top + 1
    if not keys:
        return ({"the first row is a header": options} if header else {}) | BASKETS
    options["order_column" if distinct(body, *keys) == len(body) else "ignore_column"] = names
    return {f"each row is a basket, but for column {' and '.join(names)}": options}
