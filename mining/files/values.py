"""Dates, quantities and prices, however they are spelt."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial
from unicodedata import normalize

import numpy as np
import pyarrow.compute as pc

from mining.files.cells import Cells
from mining.files.columns import Column, Numbers
from mining.files.options import UnclearFileError

_DAY_AND_MONTH = re.compile(r"(?:[^\W\d]+,? )?(\d\d?)([-/.]) ?(\d\d?)\2 ?(?:\d\d|\d{4})(?!\d)")
_DAY_GROUP = {"day-first": 1, "month-first": 3}
_UNIX_TIME = re.compile(r"\d{9,10}(\.\d+)?|\d{13}")
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4}
_ZONES |= {"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "JST": 9, "AEST": 10, "AEDT": 11}
# A currency or a unit may stand on either side: "£1,234.50", "4,50 €", "EUR 4.50", "2 pcs", "(3)".
_AMOUNT = re.compile(
    r"(?P<minus>[-−(])?\+?(?:[A-Z]{0,3}[^\w\s.,()+#<>~-]|[A-Z]{3}|kr\.?|Rs\.?)? ?(?P<late_minus>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?)(?P<exponent>[eE][-+]?\d{1,3})? ?[^\d\s)-]{0,6}(?P<trailing>-)?\)?"
)
_SPELLINGS = {
    "point": re.compile(r"(\d*|[1-9]\d{0,2}(?:,\d\d)*(?:[,'’ ]\d{3})+)(?:\.(\d+))?"),
    "comma": re.compile(r"(\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,(\d+))?"),
}


def read_dates(cells: Cells, zone: tzinfo) -> Numbers:
    """Seconds since 1970 for each distinct text of the date column, or NaN."""
    column, given = cells["date"], cells.options.date_order
    # Parsing is slow, so it is done once for each distinct hour. Minutes and seconds are added afterwards.
    rewrite = partial(pc.replace_substring_regex, column.texts)
    hours = Column.of(rewrite(r"^([^:]*\d):[0-5]\d(:[0-5]\d([.,]\d+)?)?", r"\1:00"))
    rest = Column.of(rewrite(r"^(?:[^:]*\d:([0-5]\d)(?::([0-5]\d)([.,]\d+)?)?)?.*", r"\1\2"))
    matches = filter(None, map(_DAY_AND_MONTH.match, hours.values))  # 14/03 tells what 02/03 is
    told = (order for match in matches for order, group in _DAY_GROUP.items() if int(match[group]) > 12)
    convert = partial(_seconds, order=given or next(told, None), zone=zone)
    seconds: Numbers = cells.parse("date", hours.take(column.codes), convert)[hours.codes]
    seconds += np.array([60 * int(text[:2] or 0) + int(text[2:] or 0) for text in rest.values])[rest.codes]
    return seconds


def days(column: Column, times: Numbers) -> Column:
    """The date column without its times of day."""
    if not column.where(_UNIX_TIME.fullmatch).any():
        return column.replace(r"[T ,]+(group )?\d\d?:\d\d.*|^(\d{5})[.,]\d+$", r"\2")
    return column.recode(np.datetime_as_string(times.astype("datetime64[s]"), "D").tolist())


def _seconds(text: str, order: str | None, zone: tzinfo) -> float:
    if text.startswith("0000-00-00"):
        return np.nan
    match = _DAY_AND_MONTH.match(text)
    if match is None or int(match[1]) == int(match[3]):
        order = None
    elif order is None and match[2] != ".":  # no country writes the month first with dots
        choices = {f"dates are {order}": {"date_order": order} for order in _DAY_GROUP}
        raise UnclearFileError("is unclear. Give --date-order day-first or month-first.", choices)
    elif int(match[3 if (order := order or "day-first") == "day-first" else 1]) > 12:
        raise ValueError(f"is not {order}, as other dates are.")
    with suppress(ValueError, ArithmeticError, TypeError):
        if len(text) <= 80 and 1900 <= (moment := _moment(text, order == "day-first")).year < 2200:
            return datetime.combine(moment, moment.time(), moment.tzinfo or zone).timestamp()
    raise ValueError("is not a date. Write it as 2026-01-31, or name another column with --date-column.")


def _moment(text: str, day_first: bool) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):  # a spreadsheet's count of days
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1000 if text.isdecimal() and text[10:] else 1), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    from dateutil.parser import parse

    text = re.sub(r"(?:GMT|UTC)(?=[-+]\d)", "", text)  # dateutil reads "GMT+2" as two hours behind
    return parse(text, default=datetime(1, 1, 1), dayfirst=day_first, tzinfos=_offset)


def _offset(name: str | None, seconds: int | None) -> int | None:
    return _ZONES[name] * 3600 if seconds is None and name in _ZONES else seconds


def rough_numbers(cells: Cells, role: str, column: Column) -> Numbers:
    """A number for each distinct text, without asking whether 1.234 is about one or over a thousand."""
    return cells.parse(role, column, lambda text: min(_by_decimal_mark(text).values() or [_number(text)]))


def read_amounts(cells: Cells, separator: str) -> dict[str, Numbers]:
    """All the file's amounts are seen before any is read, since 4,50 tells what 1.234 is."""
    roles = [role for role in ("quantity", "price", "total") if role in cells]
    numbers = (_by_decimal_mark(text) for role in roles for text in cells[role].values)
    seen = {next(iter(each)) for each in numbers if len(each) == 1}
    mark = cells.options.decimal or (seen.pop() if len(seen) == 1 else None)
    convert = partial(_number, mark=mark, separator=separator)
    return {role: cells.parse(role, cells[role], convert) for role in roles}


def _number(text: str, mark: str | None = None, separator: str = "") -> float:
    mark = mark or ("point" if separator == "," and "," not in text else None)
    if not (numbers := _by_decimal_mark(text)):
        raise ValueError("is not a number.")
    if mark is None and min(numbers.values()) < max(numbers.values()):
        choices = {f"it is {number:g}": {"decimal": mark} for mark, number in numbers.items()}
        cause = f"may be {numbers['point']:g} or {numbers['comma']:g}. Give --decimal point or comma."
        raise UnclearFileError(cause, choices)
    if abs(number := numbers.get(mark or "", min(numbers.values()))) >= 1e9:
        raise ValueError("is too large for a quantity or a price.")
    return number


def _by_decimal_mark(text: str) -> dict[str, float]:
    """The text's value with a decimal point and with a decimal comma, where each is possible."""
    numbers = {}
    if len(text) < 60 and (match := _AMOUNT.fullmatch(normalize("NFKC", text))):
        sign = "-" if match["minus"] or match["late_minus"] or match["trailing"] else ""
        for mark, spelling in _SPELLINGS.items():
            if parts := spelling.fullmatch(match["digits"]):
                whole = re.sub(r"\D", "", parts[1])
                numbers[mark] = float(f"{sign}{whole}.{parts[2] or 0}{match['exponent'] or ''}")
    return numbers
