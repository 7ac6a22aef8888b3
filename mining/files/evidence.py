"""What the first cells of a column show it to be, and the columns that a refusal can propose."""

import re
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from typing import Any

from mining.files.headings import ITEM_ROLES, Row, column_of, key, meaning, name_of
from mining.files.options import Choices, UnclearFileError

BRACKETED = r"(?s)\s*(c|list|array|(frozen)?set)?(\[.*\]|\{.*\}|\(.*\))\s*"
DATE = r"((19|20)\d\d([-/.])\d\d?\3\d\d?|\d\d?([-/.])\d\d?\4(19|20)\d\d)(\b|T).*"
_MOMENT = rf"{DATE}|\d\d?:\d\d.*"
MISSING = frozenset(["", "na", "n/a", "nan", "nat", "null", "none", "-", "\\n"])
# What a cell may say. Each is one character, so that a row or a column of them is a string.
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
    "refunded": "refunded refund fullyrefunded returned return chargeback reversed creditnote creditmemo "
    "salescreditnote erstattet rückerstattet remboursé remboursée reembolsado rimborsato terugbetaald",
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
    """Neither WooCommerce's prefix, nor "order", nor an ending such as "by customer" changes a status."""
    text = re.sub(r"^(wc|order)[ _-]|[ _-]by[ _-].*", "", text.lower())
    if "partial" in text:
        return key(text.replace("(", ""))
    start = key(re.split(r" [-–] |: ", text)[0])  # "Cancelled - out of stock"
    return start if start in REASONS else key(text)


def are_statuses(cells: list[str]) -> bool:
    """Whether a column shows the state of orders, whatever its heading."""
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


def counts(cells: list[str]) -> bool:
    """Whether the cells go 1, 2, 3 or 10, 20, 30, perhaps starting again: they number rows or lines."""
    if len(cells) < 3 or not all(text.isdecimal() and len(text) < 19 for text in cells):
        return False
    numbers = list(map(int, cells))
    step = 10 if numbers[:2] in ([10, 20], [10, 10]) else 1
    steps = sum(after == before + step for before, after in pairwise(numbers))
    restarts = numbers[1:].count(numbers[0]) if numbers[0] <= step else 0
    return steps > 0 and steps + restarts >= 0.95 * (len(numbers) - 1)


def measures(cells: list[str]) -> bool:
    """Dates, times and amounts, which are never products."""
    return mostly(_MOMENT, cells) or mostly(r"\W{0,2}\d{1,4}[.,](\d\d|[1-9])( ?\W)?", cells, 0.6)


def grouped(cells: list[Any]) -> bool:
    """Whether equal cells stand together, as the lines of an order do."""
    runs, distinct = len(list(groupby(cells))), len(set(cells))
    return 1 < runs < len(cells) and runs - distinct <= 0.1 * min(distinct, len(cells) - distinct)


def missing_column(role: str, header: Row, body: list[Row], more: Choices) -> UnclearFileError:
    advice = "Use an export with a row for each line of an order, or give --order-column and --item-column."
    if {"purchasepoint", "grandtotal"} <= set(map(key, header)):
        role, advice = "item", "Export sales_order_item: order_id, sku, qty_ordered and parent_item_id."
    cause = f"The file has no {role} column that is known by its heading and borne out by its cells"
    return UnclearFileError(f"{cause} ({', '.join(header)[:400]}). {advice}", proposals(header, body) | more)


def proposals(header: Row, body: list[Row]) -> Choices:
    """The likeliest order and product columns of a table whose headings do not tell."""
    columns: dict[int, list[str]] = {}
    for at in range(min(len(header or max(body, key=len)), 40)):
        if any((cells := column_of(body, at))[:1]) or 2 * sum(map(bool, cells)) > len(cells):
            columns[at] = list(accumulate(cells, lambda above, text: str(text or above)))  # merged cells
    role = {at: meaning(key(header[at]))[1] if header else "" for at in columns}
    times = [at for at, cells in columns.items() if mostly(_MOMENT, cells)][:2]
    plain = [at for at in columns if role[at] not in ("quantity", "price") and not measures(columns[at])]
    keys = [[at] for at in plain if role[at] in ("order", "id", "", "customer", "shop")]
    keys += [[at, *times] for (at,) in keys if times] + [times] * bool(times)
    reused = [at for at in plain if role[at] in ("order", "customer")]
    keys += [[at, other] for at in reused for other in plain if not role[other]]
    items = [at for at in plain if role[at] in ("", *ITEM_ROLES) and not (body[4:] and counts(columns[at]))]
    found = []
    for order in keys:
        orders = list(zip(*(columns[at] for at in order), strict=True))
        count, together = len(set(orders)), grouped(orders)
        for item in (at for at in items if at not in order and count > 1):
            size, lines = len(set(columns[item])), len(set(zip(orders, columns[item], strict=True)))
            listed = count == len(body) and not order[1:] and mostly(".*[,;|].*", columns[item], 0.3)
            # An order's rows stand together and hold a product once; its products are in other orders too.
            if listed or (lines > max(count, 0.7 * len(body)) and (role[item] or size < max(lines, 10))):
                known = (role[order[0]] == "order") + (role[item] != "") - (order == times)
                rank = (known, listed, size < len(body), together, round(lines / len(body), 1))
                ties = (not grouped(columns[item]), -len(order), count, size, -item)
                found.append(((*rank, *ties), order, item))
    choices: Choices = {}
    for best, order, item in sorted(found, reverse=True)[:2]:
        names, name = [name_of(header, at) for at in order], name_of(header, item)
        if best[2:4] == max(found)[0][2:4]:
            belief = f"the order is {' with '.join(names)} and the product {name}"
            choices[belief] = {"order_column": names, "item_column": name}
    return choices
