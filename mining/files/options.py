"""What a user can say about a file, in Python and on the command line."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from datetime import date, datetime
from typing import Any

from mining.errors import InputError
from mining.flags import CHARACTERS, Flags, add_flags, given, words
from mining.validation import collection, one_of, whole_number

MAX_SKIPPED = 400  # the layout is told from the first 500 rows
_WORDS = {"action": "extend", "type": lambda text: text.split(",")}

Choices = dict[str, dict[str, Any]]  # each possible reading in words, with its options
BASKETS: Choices = {"each row is a basket": {"layout": "baskets"}}
Name = str | int | None  # of a column: its heading or its number


class UnclearFileError(InputError):
    """The file cannot be read without a guess. `choices` has the options for each likely reading."""

    def __init__(self, message: str, choices: Choices | None = None) -> None:
        super().__init__(message)
        self.choices = choices or {}


def flag(metavar: str | None, help: str, **argument: Any) -> Any:
    """A field that is also a command-line flag."""
    return field(default=None, metadata={"metavar": metavar, "help": help, **argument})


@dataclass
class FileOptions:
    """Whatever is left unset is worked out from the file."""

    since: date | str | None = flag("DAY", "only orders from this day on, such as 2026-01-31")
    until: date | str | None = flag("DAY", "only orders up to and including this day")
    layout: str | None = flag(None, "what a row holds", choices=("lines", "baskets", "one-hot"))
    order_column: Name | Sequence[Name] = flag("COLUMN", "the order number; repeatable", action="append")
    item_column: Name = flag("COLUMN", "the product")
    name_column: Name = flag("COLUMN", "the product's name")
    quantity_column: Name = flag("COLUMN", "the quantity")
    price_column: Name = flag("COLUMN", "the unit price")
    category_column: Name = flag("COLUMN", "the category")
    date_column: Name = flag("COLUMN", "the order's date")
    customer_column: Name = flag("COLUMN", "the customer")
    status_column: Name = flag("COLUMN", "the order's status")
    ignore_column: Name | Sequence[Name] = flag("COLUMN", "one to pass over; repeatable", action="append")
    exclude_items: Collection[str] | None = flag("SKU,...", "SKUs or names to leave out", **_WORDS)
    exclude_statuses: Collection[str] | None = flag("STATUS,...", "more that are not sales", **_WORDS)
    unnumbered: str | None = flag(None, "where lines with no order number go", choices=("skip", "above"))
    date_order: str | None = flag(None, "how to read 01/02/2026", choices=("day-first", "month-first"))
    decimal: str | None = flag(None, "the decimal mark: how to read 1,234", choices=("point", "comma"))
    separator: str | None = flag("CHAR", "between cells: a character, 'tab' or 'space'")
    item_separator: str | None = flag("CHAR", "between products that share a cell; also 'newline'")
    encoding: str | None = flag(None, "such as cp1250, where the one detected is wrong")
    sheet: str | Sequence[str] | None = flag(None, "the workbook's sheet; repeatable", action="append")
    skip_rows: int | None = flag("N", "number of rows above the table", type=int)

    def __post_init__(self) -> None:
        for name, value in given(vars(self), FLAGS).items():
            if "choices" in FLAGS[name]:
                one_of(name, value, FLAGS[name]["choices"])
        collection("exclude_items", self.exclude_items or ())
        collection("exclude_statuses", self.exclude_statuses or ())
        whole_number("--skip-rows", self.skip_rows or 0, at_least=0, at_most=MAX_SKIPPED)
        self.separator = CHARACTERS.get(self.separator or "", self.separator)
        self.item_separator = CHARACTERS.get(self.item_separator or "", self.item_separator)
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"The separator must be one character, such as ';', not {self.separator!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError) as error:
            raise InputError(f"There is no text encoding called {self.encoding!r}.") from error
        try:
            days = str(self.since or "1900-01-01")[:10], f"{str(self.until or '2200-01-01')[:10]}T23:59:59"
            self.period = list(map(datetime.fromisoformat, days))
        except ValueError as error:
            raise InputError(f"--since and --until must be days such as 2026-01-31: {error}.") from error
        named = {name[:-7]: words(value) for name, value in vars(self).items() if name.endswith("_column")}
        named["sku"] = named.pop("item")
        # The columns that the user named, by role. A role set to "none" has no column.
        self.columns = {role: [] if names == ["none"] else names for role, names in named.items() if names}


FLAGS: Flags = {each.name: dict(each.metadata) for each in fields(FileOptions)}


def add_file_arguments(parser: ArgumentParser) -> None:
    about = "Needed only where the file is unusual. A COLUMN is a heading, a number from 1, or 'none'."
    add_flags(parser, "reading the file", FLAGS, about)


def file_options(arguments: Namespace) -> dict[str, Any]:
    """The flags of `add_file_arguments` that were given, as keywords for `OrderFile`."""
    return given(vars(arguments), FLAGS)
