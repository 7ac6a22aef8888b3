"""Order dates, however they are spelt."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mining.files.amounts import MISSING
from mining.files.columns import Cells

SPREADSHEET_EPOCH = datetime(1899, 12, 30)
YEARS = range(1900, 2200)
NOT_A_DATE = "is not a date. Write it as 2026-01-31, or name another column with --date-column."

_DAY_AND_MONTH = re.compile(r"(?:[^\W\d]+,? )?(\d\d?)([-/.]) ?(\d\d?)\2 ?(?:\d\d|\d{4})(?!\d)")
_SERIAL = re.compile(r"\d{5}([.,]\d+)?")
_UNIX_TIME = re.compile(r"\d{9,10}(\.\d+)?|\d{13}")
_CLOCK = re.compile(r"(.*?)(?:,? (?:at )?|T)(\d\d?:\d\d.*)")
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4}
_ZONES |= {"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "JST": 9, "AEST": 10, "AEDT": 11}


class Dates:
    """Reads the dates of one file. `study` sees them all first, since 14/03 tells what 02/03 is."""

    def __init__(self, order: str | None, zone: tzinfo) -> None:
        self._given = order
        self._zone = zone
        self._seen: str | None = None

    def study(self, cells: Cells) -> None:
        for text in cells["date"].values:
            if self._seen is None and (match := _DAY_AND_MONTH.match(text)):
                if int(match[1]) > 12:
                    self._seen = "day-first"
                elif int(match[3]) > 12:
                    self._seen = "month-first"

    def read(self, cells: Cells) -> NDArray[np.float64]:
        """Seconds since 1970; NaN where there is no date."""
        return cells.parse("date", self._seconds)

    def _seconds(self, text: str) -> float:
        if text.lower() in MISSING or text == "NaT" or text.startswith("0000-00-00"):
            return np.nan
        day_first = self._day_first(text)
        try:
            moment = _moment(text, day_first)
        except (ValueError, ArithmeticError, TypeError) as error:
            raise ValueError(NOT_A_DATE) from error
        if moment.year not in YEARS:
            raise ValueError(NOT_A_DATE)
        return datetime.combine(moment, moment.time(), moment.tzinfo or self._zone).timestamp()

    def _day_first(self, text: str) -> bool:
        match = _DAY_AND_MONTH.match(text)
        if match is None or int(match[1]) == int(match[3]):
            return False
        # No country writes the month first with dots.
        order = self._given or self._seen or ("day-first" if match[2] == "." else None)
        if order is None:
            raise ValueError(
                "may have the day or the month first, and no date in the file tells which. "
                "Give --date-order day-first or --date-order month-first."
            )
        if int(match[3 if order == "day-first" else 1]) > 12:
            raise ValueError(
                f"is not {order}, as {'--date-order says' if self._given else 'other dates are'}."
            )
        return order == "day-first"


def fill_gaps(times: NDArray[np.float64], first: float) -> NDArray[np.float64]:
    """An order with no date stays beside the one above it."""
    times = np.concatenate(([first], times))
    return times[np.maximum.accumulate(np.where(np.isnan(times), 0, np.arange(len(times))))][1:]


def _moment(text: str, day_first: bool) -> datetime:
    if _SERIAL.fullmatch(text):
        return SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1000 if text.isdecimal() and text[10:] else 1), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        # A file has few days and few times of day, but many pairs of them.
        match = _CLOCK.fullmatch(text)
        if match is None or not re.search(r"\d{4}|\d[-/.].+[-/.]\d", match[1]):
            return _parse(text, day_first)
        return datetime.combine(_day(match[1], day_first), _clock(match[2]))


@lru_cache(20_000)
def _day(text: str, day_first: bool) -> date:
    return _parse(text, day_first).date()


@lru_cache(100_000)
def _clock(text: str) -> time:
    return _parse(f"2000-01-01 {text}", False).timetz()


def _parse(text: str, day_first: bool) -> datetime:
    from dateutil.parser import parse

    if len(text) > 80:
        raise ValueError(text)
    # dateutil reads "GMT+2" the POSIX way, as two hours behind.
    text = re.sub(r"(?:GMT|UTC)(?=[-+]\d)", "", text)
    moment = parse(text, default=datetime(1, 1, 1), dayfirst=day_first, tzinfos=_offset)
    if moment.year == 1:
        raise ValueError(text)
    moment.utcoffset()  # raises if it is a day or more
    return moment


def _offset(name: str | None, seconds: int | None) -> int | None:
    return _ZONES[name] * 3600 if seconds is None and name in _ZONES else seconds
