"""A table's layout, and the role that a heading suggests for its column."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from mining.errors import InputError
from mining.files.options import FileOptions

Row = list[str]
Roles = dict[str, list[int]]  # the columns that may have a role such as "date", best first

TITLE_ROWS = 30  # a header is looked for in this many rows

# Patterns for simplified headings, best first. In them # stands for _NUMBER, § for _QUANTITY and ¶ for _LINE.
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
_LINE = "((order)?(lineitem|line|item)s?)"
_WORDS = str.maketrans({"#": _NUMBER, "§": _QUANTITY, "¶": _LINE})
_PATTERNS = [(role, re.compile(each.translate(_WORDS))) for role in _KNOWN for each in _KNOWN[role].split()]
ITEM_ROLES = ("sku", "product_id", "name")
ORDER_ROLES = ("order", "id", "date", "customer", "shop", "status", "payment", "cancelled", "ignore")
# Shopify's "Name" is the order, and WooCommerce's "Item #" a line number. Other headings give them away.
_EXCEPTIONS = [({"lineitemname", "lineitemsku"}, "name", "ordername"), ({"itemcost"}, "itemno", "")]
_NUMBERED_STEMS = ("lineitem", "item", "product", "sku", "article", "column", "col", "v", "")


@dataclass
class Layout:
    kind: str  # what a row holds: "lines", "baskets" or "one-hot"
    top: int  # the number of rows above the header, or above the first basket
    header: Row
    body: list[Row]  # the first rows below it
    roles: Roles
    products: list[int] = field(default_factory=list)  # the product columns, where a row is a basket

    def columns(self, *roles: str) -> list[int]:
        return [col for role in roles for col in self.roles.get(role, ())]

    def heading(self, col: int) -> str:
        heading = cell(self.header, col)
        return repr(heading[:60]) if heading else str(col + 1) if col >= 0 else "with the products"


def cell(row: Row, col: int) -> str:
    return row[col] if 0 <= col < len(row) else ""


def column_of(rows: list[Row], col: int) -> list[str]:
    return [cell(row, col) for row in rows]


def distinct(rows: list[Row], *cols: int) -> int:
    return len({tuple(cell(row, col) for col in cols) for row in rows})


def order_roles(roles: Roles) -> Roles:
    return {role: cols for role, cols in roles.items() if role in ORDER_ROLES}


@lru_cache(4096)
def simplified(heading: str) -> str:
    """'Order #', 'order_no', 'ORDER NO. (text)' and Power BI's 'Sales[Order No]' are all 'orderno'."""
    bare = re.sub(r"(?<=.)(\([^(]*\)|\[[^[]*\])$", "", heading)
    forms = (bare, *re.findall(r"\S\[([^[]*)\]$", heading))
    names = [re.sub(r"[\W_]", "", form.casefold().replace("#", "no")) for form in forms]
    return names[-1] if names[1:] and role_of(names[-1])[1] else names[0]


@lru_cache(4096)
def role_of(name: str) -> tuple[int, str]:
    """The rank and the role of a simplified heading. An unknown one has no role."""
    found = ((rank, role) for rank, (role, pattern) in enumerate(_PATTERNS) if pattern.fullmatch(name))
    return next(found, (0, ""))


def count_known(row: Row) -> int:
    return sum(bool(role_of(name)[1]) for name in set(map(simplified, row)))


def roles_of(header: Row, options: FileOptions) -> Roles:
    """The columns that the user named, and the known headings for the other roles."""
    named = options.columns
    roles = {role: [col for name in named[role] for col in _find(name, header)] for role in named}
    taken = {col for role in roles if role != "order" or len(roles[role]) == 1 for col in roles[role]}
    settled = {*named, "product_id" if "sku" in named else "", "id" if "order" in named else "", ""}
    names = list(map(simplified, header))
    for signs, name, instead in _EXCEPTIONS:
        names = [instead if each == name and signs & {*names} else each for each in names]
    for (_, role), col in sorted((role_of(name), col) for col, name in enumerate(names)):
        is_customer_key = role == "customer" and col in roles.get("order", ())
        if role not in settled and (col not in taken or is_customer_key):
            roles.setdefault(role, []).append(col)
    return {role: cols for role, cols in roles.items() if cols}


def check_named(header: Row, options: FileOptions) -> None:
    if absent := [name for names in options.columns.values() for name in names if not _find(name, header)]:
        headings = ", ".join(filter(None, header))[:1000] or f"1 to {len(header)}"
        raise InputError(f"There is no column {absent[0]!r} among {headings}.")


def numbered_columns(header: Row) -> list[int]:
    """Product columns such as line_item_1, line_item_2, ..."""
    families: dict[str, dict[int, int]] = {}
    for col, heading in enumerate(header):
        if match := re.fullmatch(r"(\D*)(\d{1,5})", simplified(heading)):
            families.setdefault(match[1], {})[col] = int(match[2])
    for stem, numbers in families.items():
        run = sorted(numbers.values())
        counted = run[0] <= 1 and run == list(range(run[0], run[0] + len(run)))
        products = stem in _NUMBERED_STEMS or len(run) >= max(3, len(header) - 2)
        if counted and products and (run[1:] or stem == "lineitem"):
            return list(numbers)
    return []


def is_header(row: Row, options: FileOptions) -> bool:
    """Whether the row names product columns, and something to tell the orders apart by."""
    roles = roles_of(row, options) if len(row) > 1 and (options.columns or count_known(row)) else {}
    has_order = roles.keys() & {"order", "id", "customer"}
    return bool(has_order and (roles.keys() & ITEM_ROLES or numbered_columns(row)))


def name_of(header: Row, col: int) -> str:
    """The heading or number by which an option can name this column."""
    heading = cell(header, col)
    return heading if heading != "none" and _find(heading, header) == [col] else str(col + 1)


def _find(column: str, header: Row) -> list[int]:
    if column.isdecimal() and len(column) < 9 and 1 <= int(column) <= len(header):
        return [int(column) - 1]
    alike = [col for col, heading in enumerate(header) if simplified(heading) == simplified(column) != ""]
    return [header.index(column)] if column and column in header else alike[:1]
