"""What a column holds, going by its cells, and the columns that a refusal can propose."""

import re
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from typing import Any

from mining.files.headings import ITEM_ROLES, Row, cell, column_of, name_of, role_of, simplified
from mining.files.options import Choices, UnclearFileError

BRACKETED = r"(?s)\s*(c|list|array|(frozen)?set)?(\[.*\]|\{.*\}|\(.*\))\s*"
DATE = r"((19|20)\d\d([-/.])\d\d?\3\d\d?|\d\d?([-/.])\d\d?\4(19|20)\d\d)(\b|T).*"
DATE_OR_TIME = rf"{DATE}|\d\d?:\d\d.*"
MISSING = frozenset(["", "na", "n/a", "nan", "nat", "null", "none", "-", "\\n"])
# The kinds of cell in a one-hot table, as characters, so that a column of them is a string.
BLANK, NO, YES, COUNT, FRACTION, TEXT = " 019.?"
NOT_BOUGHT, FLAGS = {BLANK, NO}, {BLANK, NO, YES}
_KINDS = {
    BLANK: "",
    NO: r"-?0+([.,]0+)?(e\+00)?|f(alse)?|no?|[?-]|na[nt]?|n/a|null|none|\\n",
    YES: r"1([.,]0+)?(e\+00)?|t(rue)?|y(es)?|x",
    COUNT: r"-?\d+([.,]0+)?|\d(\.\d+)?e\+\d+",
    FRACTION: r"-?\d+[.,]\d+(e-\d\d)?",
}
_UNSOLD = {
    "cancelled": "cancelled canceled cancel voided void expired declined denied rejected fraud trash deleted "
    "storniert annulé annulée cancelado annullato geannuleerd",
    "refunded": "refunded refund fullyrefunded returned returning return chargeback reversed creditnote "
    "creditmemo salescreditnote erstattet rückerstattet remboursé remboursée reembolsado rimborsato "
    "terugbetaald",
    "failed": "failed paymentfailed paymenterror",
    "draft": "draft checkoutdraft autodraft abandoned incomplete",
    "not placed": "view pageview pv viewitem click cart addtocart removefromcart",
}
REASONS = {status: reason for reason, statuses in _UNSOLD.items() for status in statuses.split()}
PURCHASES = {"purchase", "purchased", "buy", "transaction"}
SOLD = {"complete", "completed", "fulfilled", "shipped", "delivered", "paid", "sale", "sales", "order"}


@lru_cache(4096)
def kind(text: str) -> str:
    return next((sign for sign, pattern in _KINDS.items() if re.fullmatch(pattern, text.lower())), TEXT)


def status(text: str) -> str:
    """A status in its simplest form. "wc-cancelled" and "Cancelled by customer" are both "cancelled"."""
    text = re.sub(r"^(wc|order)[ _-]|[ _-]by[ _-].*", "", text.lower())
    if "partial" in text:
        return simplified(text.replace("(", ""))
    # Any part can undo the sale: "Cancelled - out of stock", "Shipped - Returned to Seller".
    parts = map(simplified, [text, *re.split(r" [-–/] |: |\(|[ _]to[ _].*", text)])
    return next((part for part in parts if part in REASONS), simplified(text))


def are_statuses(cells: list[str]) -> bool:
    words = set(map(status, set(cells)))
    reasons = set(map(REASONS.get, words))
    # Among blanks, "returned" may be a remark on one line, which must not hold for its whole order.
    withdrawn = "cancelled" in reasons or ("refunded" in reasons and "" not in words)
    return len(words) < 15 and bool(words & (SOLD | PURCHASES) or withdrawn)


def are_quantities(cells: list[str]) -> bool:
    """Whole numbers that are mostly 1, with a return among them."""
    return mostly(r"-?[1-9]\d*", cells, 0.99) and "-1" in cells and 3 * cells.count("1") > len(cells) > 20


def mostly(pattern: str, cells: list[str], share: float = 0.9) -> bool:
    filled = [text for text in cells if text]
    return sum(map(bool, map(re.compile(pattern).fullmatch, filled))) > share * len(filled)


def is_counter(cells: list[str]) -> bool:
    """Whether the cells go 1, 2, 3 or 10, 20, 30, perhaps starting again: they number rows or lines."""
    if len(cells) < 3 or not all(text.isdecimal() and len(text) < 19 for text in cells):
        return False
    numbers = list(map(int, cells))
    step = 10 if numbers[:2] in ([10, 20], [10, 10]) else 1
    steps = sum(after == before + step for before, after in pairwise(numbers))
    restarts = numbers[1:].count(numbers[0]) if numbers[0] <= step else 0
    return steps > 0 and steps + restarts >= 0.95 * (len(numbers) - 1)


def are_dates_or_amounts(cells: list[str]) -> bool:
    return mostly(DATE_OR_TIME, cells) or mostly(r"\W{0,2}\d{1,4}[.,](\d\d|[1-9])( ?\W)?", cells, 0.6)


def stand_together(cells: list[Any]) -> bool:
    """Whether equal cells are neighbours, as an order's lines usually are."""
    runs, distinct = len(list(groupby(cells))), len(set(cells))
    return 1 < runs < len(cells) and runs - distinct <= 0.1 * min(distinct, len(cells) - distinct)


def missing_column(role: str, header: Row, body: list[Row], more: Choices | None = None) -> UnclearFileError:
    advice = "Export a row for each order line, or give --order-column and --item-column."
    if {"purchasepoint", "grandtotal"} <= set(map(simplified, header)):  # Magento's list of orders
        role, advice = "item", "Export sales_order_item: order_id, sku, qty_ordered and parent_item_id."
    cause = f"The file has no {role} column that is known, among {', '.join(header)[:400]}"
    return UnclearFileError(f"{cause}. {advice}", propose_columns(header, body) | (more or {}))


def propose_columns(header: Row, body: list[Row]) -> Choices:
    """The likeliest order key and product column, where the headings do not tell."""
    columns: dict[int, list[str]] = {}
    for col in range(min(len(header or max(body, key=len)), 40)):
        if any((cells := column_of(body, col))[:1]) or 2 * sum(map(bool, cells)) > len(cells):
            columns[col] = list(accumulate(cells, lambda above, text: str(text or above)))  # merged cells
    roles = {col: role_of(simplified(cell(header, col)))[1] for col in columns}
    times = [col for col in columns if mostly(DATE_OR_TIME, columns[col])][:2]
    codes = [col for col in columns if not are_dates_or_amounts(columns[col])]
    products = [col for col in codes if roles[col] in ("", *ITEM_ROLES)]
    keys = [[col] for col in codes if roles[col] in ("order", "id", "", "customer", "shop")]
    # An order number may start again each day or in each shop, and a customer comes back on other days.
    keys += [[*key, *times] for key in [*keys, []] if times]
    keys += [[a, b] for a in codes for b in codes if roles[a] in ("order", "customer") and not roles[b]]

    def rank(key: list[int], col: int) -> tuple[float, ...]:
        """An order's rows tend to stand together and hold a product once, and products recur."""
        orders, items = list(zip(*(columns[each] for each in key), strict=True)), columns[col]
        rows, baskets, size = len(items), len(set(orders)), len(set(items))
        lines, together = len(set(zip(orders, items, strict=True))), stand_together(orders)
        are_lists = baskets == rows and len(key) == 1 and mostly(".*[,;|].*", items, 0.3)
        are_lines = lines > max(baskets, 0.7 * rows) and (roles[col] or size < max(lines, 10))
        numbered = roles[key[0]] or re.search(r"\d", orders[0][0])
        plausible = are_lists or (are_lines and (together or (numbered and baskets > rows / 10)))
        if baskets < 2 or not plausible or (rows > 4 and is_counter(items)):
            return ()
        whole_days = key == times and ":" not in str(orders[0])
        known = (roles[key[0]] == "order") + bool(roles[col]) - whole_days
        signs = (known, are_lists, size < rows, together, round(lines / rows, 1))
        return (*signs, not stand_together(items), -len(key), key != times, baskets, size, -col)

    ranked = [(rank(key, col), key, col) for key in keys for col in products if col not in key]
    score, key, col = max([((), [], 0), *ranked])
    order, item = [name_of(header, each) for each in key], name_of(header, col)
    belief = f"the order is {' with '.join(order)} and the product {item}"
    return {belief: {"order_column": order, "item_column": item}} if score else {}
