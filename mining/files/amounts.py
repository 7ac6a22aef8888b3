"""Quantities and prices, however they are spelt."""

import re
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from mining.files.columns import Cells

MISSING = frozenset(["na", "n/a", "nan", "null", "none", "-", "\\n"])
LARGEST = 1e9

# A currency or a unit may stand on either side: "£1,234.50", "4,50 €", "EUR 4.50", "2 pcs", "(3)".
_AMOUNT = re.compile(
    r"(?P<minus>[-−(])?\+?(?:[A-Z]{0,3}[^\w\s.,()+#<>~-]|[A-Z]{3}|kr\.?|Rs\.?)? ?(?P<late_minus>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?)(?P<exponent>[eE][-+]?\d{1,3})? ?[^\d\s)-]{0,6}(?P<trailing>-)?\)?"
)
_SPELLINGS = {
    "point": re.compile(r"(\d*|[1-9]\d{0,2}(,\d\d)*([,'’ ]\d{3})+)(\.\d+)?"),
    "comma": re.compile(r"(\d*|[1-9]\d{0,2}([.'’ ]\d{3})+)(,\d+)?"),
}


class Amounts:
    """Reads the numbers of one file. `study` sees them all first, since 4,50 tells what 1.234 is."""

    def __init__(self, decimal: str | None, usual: str | None) -> None:
        self._given = decimal
        self._usual = usual
        self._seen: set[str] = set()

    def study(self, cells: Cells, role: str) -> NDArray[np.float64]:
        """The numbers, right in sign; in size they may yet be out by a thousand."""

        def convert(text: str) -> float:
            readings = _readings(text)
            if len(readings) == 1:
                self._seen.update(readings)
            return min(readings.values())

        return cells.parse(role, convert)

    def read(self, cells: Cells, role: str) -> NDArray[np.float64]:
        return cells.parse(role, self._number)

    def _number(self, text: str) -> float:
        readings = _readings(text)
        mark = self._given or (next(iter(self._seen)) if len(self._seen) == 1 else None)
        if mark is None and "," not in text:
            mark = self._usual
        if mark is None and min(readings.values()) < max(readings.values()):
            raise ValueError(
                f"may be {readings['point']:g} or {readings['comma']:g}. "
                "Give --decimal point for the first, or --decimal comma for the second."
            )
        number = readings[mark] if mark in readings else min(readings.values())
        if abs(number) >= LARGEST:
            raise ValueError("is too large for a quantity or a price.")
        return number


def _readings(text: str) -> dict[str, float]:
    """The number under each decimal mark that can spell it."""
    if text.lower() in MISSING:
        return dict.fromkeys(_SPELLINGS, np.nan)
    readings = {}
    if len(text) < 60 and (match := _AMOUNT.fullmatch(normalize("NFKC", text))):
        sign = "-" if match["minus"] or match["late_minus"] or match["trailing"] else ""
        for mark, character in (("point", "."), ("comma", ",")):
            if _SPELLINGS[mark].fullmatch(match["digits"]):
                digits = re.sub(rf"[^\d{character}]", "", match["digits"]).replace(",", ".")
                readings[mark] = float(sign + digits + (match["exponent"] or ""))
    if not readings:
        raise ValueError("is not a number.")
    return readings
