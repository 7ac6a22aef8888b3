"""Recognise a table with a column of flags or quantities for each product."""

from itertools import chain

from mining.files.evidence import BLANK, COUNT, FLAGS, FRACTION, NO, NOT_BOUGHT, TEXT, YES, is_counter, kind
from mining.files.headings import Layout, Row, column_of, distinct, name_of, order_roles, roles_of
from mining.files.options import FileOptions, UnclearFileError


def find_one_hot(head: list[Row], tops: list[int], options: FileOptions) -> Layout | None:
    top = max(tops, key=lambda top: sum(map(bool, head[top][1:])))  # the header is the fullest row
    header, body = head[top], list(filter(any, head[top + 1 :]))
    kinds = {col: "".join(map(kind, column_of(body, col))) for col, name in enumerate(header) if name}
    # A product may be called "Date" or "Basket", so a column of flags or of mostly zeros gets no such role.
    sparse = {col for col in kinds if {*kinds[col]} <= FLAGS or _share(kinds[col], NOT_BOUGHT) > 0.5}
    roles = {
        role: kept
        for role, cols in order_roles(roles_of(header, options)).items()
        if (kept := [col for col in cols if role in options.columns or col not in sparse])
    }
    is_index = distinct(body, 0) == len(body) and (len(body) > 3 or is_counter(column_of(body, 0)))
    keys = {*chain(*roles.values()), *([0] if is_index and "order" not in roles else [])}
    others = [col for col in kinds if col not in keys and header[col].lower() != "total"]
    numeric = [col for col in others if _share(kinds[col].replace(BLANK, ""), {TEXT, FRACTION}) <= 0.5]
    sometimes_zero = [col for col in numeric if col in sparse or _share(kinds[col], NOT_BOUGHT)]
    cells = "".join(kinds[col] for col in sometimes_zero)
    layout = Layout("one-hot", top, header, body, roles, sometimes_zero if {*cells} <= FLAGS else numeric)
    if options.layout:
        return layout
    # A few cells of text are let through here, to be refused later with their row numbers.
    strays, bought = (sum(map(cells.count, each)) for each in ((TEXT, FRACTION), (YES, COUNT)))
    enough = len(sometimes_zero) >= max(2, 0.6 * len({*others} - {0}))
    if strays >= min(bought, 2 + len(cells) // 50) or not enough or _may_be_baskets(layout, kinds, cells):
        return None
    dense = [name_of(header, col) for col in layout.products if _share(kinds[col], NOT_BOUGHT) < 0.25]
    if dense and COUNT in cells and len(body) > 4:
        cause = f"Nearly every row has a number under {', '.join(dense)[:400]}, so these may not be products."
        choices = {"they are not": {"layout": "one-hot", "ignore_column": dense}}
        raise UnclearFileError(f"{cause} If they are, give --layout one-hot.", choices)
    return layout


def _may_be_baskets(layout: Layout, kinds: dict[int, str], cells: str) -> bool:
    """Whether the rows may be baskets of numbered products, and the header merely the first of them."""
    rows = ["".join(row) for row in zip(*map(kinds.get, layout.products), strict=True)]
    names = {kind(layout.header[col]) for col in layout.products}
    has_gaps = sum(map(_has_gap, rows)) > 0.24 * len(rows)
    flags = _share(cells, FLAGS) >= 0.9 > _share(cells, {BLANK})
    fits = (flags or _share(cells, {NO}) >= 0.25) if TEXT in names else (flags and BLANK not in cells)
    return names <= FLAGS or not (has_gaps or fits)


def _has_gap(row: str) -> bool:
    """A basket has none: it is padded only at its end, and holds a product numbered 0 at most once."""
    unpadded = row.rstrip(BLANK + NO)
    return BLANK in unpadded or (NO in unpadded and row.count(NO) > 1)


def _share(kinds: str, wanted: set[str]) -> float:
    return sum(map(kinds.count, wanted)) / max(len(kinds), 1)
