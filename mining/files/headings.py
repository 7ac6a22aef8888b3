"""What a column may hold, going by its heading. The data has the last word."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from mining.errors import InputError
from mining.files.options import FileOptions

TITLE_ROWS = 30  # the most that a header is looked for in

Row = list[str]
Roles = dict[str, list[int]]  # the positions of the columns that may have each role, best first

# Patterns for headings as `key` spells them, best first, with the signs of _WORDS.
_KNOWN = {
    "order": "(sales)?order# (sales)?orderid idorder order ordername orderref(erence)? incrementid "
    "amazonorderid invoice# invoice(id)? (transaction|trans|txn)(id|#) transaction basket(id|#)? cartid "
    "receipt(id|#)? (bill|ticket|bon)(id|#) sales?id tid bestell# (id|n|#)(commande|pedido|ticket)",
    "sku": "¶sku sku (variant|seller|¶?product)sku stockcode (prod|product|item|article|sku)code article# "
    "(product|sku)reference#? artikel#",
    "product_id": "¶?product(id|key) idproduct (item|article|variant|sku)id (product|item)# "
    "asin barcode ean upc",
    "name": "¶name ¶?productname (product|item)title ¶?product (menu)?item article (item|product)description "
    "name description title (products|items)(purchased|bought|ordered)? (product|item)s?list lineitems skus "
    "(product|item)(ids|names|details)",
    "quantity": "¶§ §ordered § (¶?product|order|transaction|purchase|net)(uom)?§ §(purchased|sold) units",
    "returned": "(item|product)?(§(cancell?|refund|return)(ed)?|(cancell?|refund|return)(ed)?§)",
    "price": "¶?unitprice(taxincl)? price(each|perunit|peritem) (¶|product)price itemcost price",
    "total": "line(total|amount)",
    "date": "(order|invoice)date createdat placedat (purchase|transaction)date date(created|order) orderedat "
    "dateplaced sales?date order(time|timestamp|datetime) datetime timestamp eventtime date",
    "customer": "(customer|cust|client|member|user|buyer|visitor|household)(id|#|key|code) idcustomer "
    "(customer|billing|buyer)?email(address)? customer(name)? client|buyer",
    "shop": "(store|shop|branch|(sales)?outlet|location|site|filiale|till|register|terminal)"
    "(id|#|name|code)? idshop",
    "status": "orderstatus status (order)?(item|line)status event(type)?",
    "payment": "financialstatus paymentstatus",
    "cancelled": "cancell?ed(at|on) (is)?cancell?ed",
    "void": "(is)?(void|voided|returned|refunded) is(return|refund|deleted) returnstatus",
    "line_type": "(orderitem|lineitem|line)type",
    "parent": "parentitemid",
    "category": "productcategory category department aisle",
    "id": "id",
}
_NUMBER, _QUANTITY = "(number|num|no|nr|nummer|numero)", "(quantity|qty|quantit[eéà]|qté|cantidad|menge)"
_WORDS = str.maketrans({"#": _NUMBER, "§": _QUANTITY, "¶": "((order)?(lineitem|line|item)s?)"})
_PATTERNS = [(role, re.compile(each.translate(_WORDS))) for role in _KNOWN for each in _KNOWN[role].split()]
ITEM_ROLES = ("sku", "product_id", "name")
ORDER_ROLES = ("order", "id", "date", "customer", "shop", "status", "payment", "cancelled", "ignore")
_QUIRKS = {  # beside the first heading, the second means something else than usual
    ("lineitemname|lineitemsku", "name"): "ordername",  # Shopify
    ("itemcost", "itemno"): "",  # WooCommerce: the line's place in its order
    ("addtocartorder|orderdow", "ordernumber"): "",  # Instacart: the customer's first, second, ... order
}
_SLOT_STEMS = ("lineitem", "item", "product", "sku", "article", "column", "col", "v", "")


@dataclass(frozen=True)
class Layout:
    kind: str
    top: int  # rows above the header, or above the first basket
    header: Row = field(default_factory=list)
    roles: Roles = field(default_factory=dict)
    slots: list[int] = field(default_factory=list)  # product columns, besides those with no heading

    def heading(self, position: int) -> str:
        heading = cell(self.header, position)
        return repr(heading[:60]) if heading else str(position + 1) if position >= 0 else "with the products"


def cell(row: Row, position: int) -> str:
    return row[position] if 0 <= position < len(row) else ""


def column_of(rows: list[Row], position: int) -> list[str]:
    return [row[position] if position < len(row) else "" for row in rows]


def rows_from(rows: list[Row], top: int) -> list[Row]:
    return list(filter(any, rows[top:]))


@lru_cache(4096)
def key(heading: str) -> str:
    """'Order #', 'order_no' and 'ORDER NO.' are one heading; so are 'Price (EUR)' and 'price'."""
    heading = re.sub(r"(?<=.)(\([^(]*\)|\[[^[]*\])$", "", heading.casefold()).replace("#", "no")
    return re.sub(r"[\W_]", "", heading)


@lru_cache(4096)
def meaning(name: str) -> tuple[int, str]:
    """The rank and the role of a heading's key; no role if it is not known."""
    found = ((rank, role) for rank, (role, pattern) in enumerate(_PATTERNS) if pattern.fullmatch(name))
    return next(found, (0, ""))


def known(row: Row) -> int:
    return sum(bool(meaning(name)[1]) for name in set(map(key, row)))


def roles_of(header: Row, options: FileOptions) -> Roles:
    """The columns that the user named, and the known headings for the other roles."""
    named = {"sku" if role == "item" else role: columns for role, columns in options.columns.items()}
    roles = {role: [at for name in named[role] for at in _find(name, header)] for role in named}
    taken = {at for role in roles if role != "order" or len(roles[role]) == 1 for at in roles[role]}
    settled = {*named, "product_id" if "sku" in named else "", "id" if "order" in named else "", ""}
    keys = list(map(key, header))
    for (signs, name), instead in _QUIRKS.items():
        keys = [instead if each == name and {*signs.split("|")} & {*keys} else each for each in keys]
    for (_, role), at in sorted((meaning(name), at) for at, name in enumerate(keys)):
        if role not in settled and (at not in taken or (role == "customer" and at in roles.get("order", ()))):
            roles.setdefault(role, []).append(at)
    return {role: positions for role, positions in roles.items() if positions}


def check_named(header: Row, options: FileOptions) -> None:
    for role, columns in options.columns.items():
        if absent := [column for column in columns if not _find(column, header)]:
            names = ", ".join(filter(None, header))[:1000] or f"1 to {len(header)}"
            raise InputError(f"--{role}-column: there is no column {absent[0]!r} among {names}.")


def only(roles: Roles, wanted: tuple[str, ...]) -> Roles:
    return {role: positions for role, positions in roles.items() if role in wanted}


def slots_of(header: Row) -> list[int]:
    """The positions of numbered product columns: line_item_1, line_item_2, ..."""
    families: dict[str, dict[int, int]] = {}
    for position, heading in enumerate(header):
        if match := re.fullmatch(r"(\D*)(\d{1,5})", key(heading)):
            families.setdefault(match[1], {})[position] = int(match[2])
    for stem, numbers in families.items():
        run = sorted(numbers.values())
        counted = run[0] <= 1 and run == list(range(run[0], run[0] + len(run)))
        products = stem in _SLOT_STEMS or len(run) >= max(3, len(header) - 2)
        if counted and products and (run[1:] or stem == "lineitem"):
            return list(numbers)
    return []


def is_header(row: Row, options: FileOptions) -> bool:
    """Whether the row names product columns, and something to tell the orders apart by."""
    roles = roles_of(row, options) if len(row) > 1 and (options.columns or known(row)) else {}
    keyed = only(roles, ("order", "id", "customer"))
    return bool(keyed and (only(roles, ITEM_ROLES) or slots_of(row)))


def name_of(header: Row, position: int) -> str:
    """What to give an option so that it means this column."""
    heading = cell(header, position)
    return heading if heading != "none" and _find(heading, header) == [position] else str(position + 1)


def _find(column: str, header: Row) -> list[int]:
    if column.isdecimal() and len(column) < 9 and 1 <= int(column) <= len(header):
        return [int(column) - 1]
    alike = [at for at, heading in enumerate(header) if key(heading) == key(column) != ""]
    return [header.index(column)] if column and column in header else alike[:1]
