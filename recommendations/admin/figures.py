"""How figures are laid out: in tiles, in tables, and in charts over days."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, NamedTuple

from django.utils.formats import date_format

from mining.charts import Axis

TOP, BOTTOM = 10, 190  # of a chart
MOST_DATES = 3


class Tile(NamedTuple):
    label: str
    value: str
    note: str


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[tuple[str, Sequence[str]]]

    def labelled_rows(self) -> list[tuple[str, list[tuple[str, str]]]]:
        """Each cell with its heading, which a phone shows above it."""
        return [(label, list(zip(self.headings[1:], cells, strict=True))) for label, cells in self.rows]


def day_axis(days: Sequence[date]) -> Axis:
    """In percent of the width, so that a chart fits any screen and its text is never scaled."""
    return Axis([-0.5, len(days) - 0.5], 0, 100)


def day_grid(title: str, days: Sequence[date], up: Axis, label: Callable[[float], str]) -> dict[str, Any]:
    """For `day_chart.html`."""
    places = sorted({len(days) * (2 * step + 1) // (2 * MOST_DATES) for step in range(MOST_DATES)})
    return {
        "title": title,
        "up": [(up(tick), label(tick), tick == 0) for tick in up.ticks],
        "across": [(day_axis(days)(place), date_format(days[place], "MONTH_DAY_FORMAT")) for place in places],
    }
