"""What was shown, clicked and bought: by placement, source, product, rule and day."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

from django.http import HttpRequest
from django.urls import URLPattern
from django.utils.formats import date_format
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from mining.charts import linear
from recommendations.admin.base import ReportAdmin
from recommendations.admin.export import download
from recommendations.admin.figures import BOTTOM, TOP, Table, Tile, day_axis, day_grid
from recommendations.admin.wording import Names, money, number, rate
from recommendations.host.settings import config
from recommendations.models import DailyTotal
from recommendations.models.totals import shop_day
from recommendations.tracking.sales import TOTALS, Entry, entries

PERIODS = (7, 30, 90, 365)
USUAL_PERIOD = 30
BEST_LISTED = 10


@dataclass
class Sum:
    impressions: int = 0
    clicks: int = 0
    purchases: int = 0
    revenue: Decimal = Decimal(0)
    clicks_on_shown: int = 0  # those in e-mail have no impression

    def add(self, entry: Entry) -> None:
        self.impressions += entry.impressions
        self.clicks += entry.clicks
        self.purchases += entry.purchases
        self.revenue += entry.revenue
        self.clicks_on_shown += entry.clicks if entry.impressions else 0

    def cells(self) -> list[str]:
        return [
            *(number(self.impressions), number(self.clicks), rate(self.clicks_on_shown, self.impressions)),
            *(number(self.purchases), rate(self.purchases, self.clicks), money(self.revenue)),
        ]


def _summed(counted: Iterable[Entry], by: Callable[[Entry], Any]) -> dict[Any, Sum]:
    """Most revenue first."""
    sums: defaultdict[Any, Sum] = defaultdict(Sum)
    for entry in counted:
        sums[by(entry)].add(entry)
    return dict(sorted(sums.items(), key=lambda each: -each[1].revenue))


class SalesAdmin(ReportAdmin):
    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        return [self.route("", self.report_view)]

    def report_view(self, request: HttpRequest) -> Any:
        length = next((days for days in PERIODS if str(days) == request.GET.get("days")), USUAL_PERIOD)
        today = shop_day()
        days = [today - timedelta(back) for back in reversed(range(length))]
        counted = entries(days[0], today)
        if "export" in request.GET:
            return _export(f"suggestions-{days[0]}-to-{today}.csv", counted)
        context = {"tracking": config().track, "periods": PERIODS, "length": length}
        if counted:
            by_day = _summed(counted, lambda entry: entry.day)
            unchecked = sum(entry.revenue for entry in counted if not entry.order)
            context |= {
                "tiles": _tiles(counted),
                "without_order": money(unchecked) if unchecked else "",
                "tables": [table for table in _tables(counted, by_day) if table.rows],
                "chart": _chart(days, by_day),
            }
        return self.page(request, "sales", context)


def _export(name: str, counted: list[Entry]) -> Any:
    columns: list[Any] = list(map(DailyTotal._meta.get_field, TOTALS))
    sums = _summed(counted, lambda entry: (entry.day, entry.placement, entry.source))
    lines = [(*key, s.impressions, s.clicks, s.purchases, round(s.revenue, 2)) for key, s in sums.items()]
    return download(name, [capfirst(str(column.verbose_name)) for column in columns], [sorted(lines)])


def _tiles(counted: list[Entry]) -> list[Tile]:
    shown, clicks, click_rate, purchases, conversion, revenue = _summed(counted, lambda entry: 0)[0].cells()
    counts = {"shown": shown, "clicks": clicks, "purchases": purchases}
    return [
        Tile(_("Attributed revenue"), revenue, _("from products bought after a click on them")),
        Tile(_("Click rate"), click_rate, _("Shown: %(shown)s. Clicked: %(clicks)s.") % counts),
        Tile(_("Conversion"), conversion, _("Clicked: %(clicks)s. Bought: %(purchases)s.") % counts),
    ]


def _tables(counted: list[Entry], by_day: dict[date, Sum]) -> list[Table]:
    sources = {"rule": _("Rules"), "pinned": _("Pins"), "popular": _("Bestsellers"), "reorder": _("Reorders")}
    placements = _summed(counted, lambda entry: capfirst(entry.placement.replace("_", " ").replace("-", " ")))
    by_source = _summed(counted, lambda entry: sources.get(entry.source, entry.source))
    headings = _("Shown"), _("Clicks"), _("Click rate"), _("Bought"), _("Conversion"), _("Revenue")

    def table(heading: str, sums: dict[str, Sum]) -> Table:
        return Table((heading, *headings), [(label, each.cells()) for label, each in sums.items()])

    return [
        table(_("Placement"), placements),
        table(_("Source"), by_source),
        _best(_("Products that earn most"), [e._replace(because=()) for e in counted if e.product]),
        _best(_("Rules that earn most"), [entry for entry in counted if entry.because]),
        table(_("Day"), {date_format(day): by_day[day] for day in sorted(by_day, reverse=True)}),
    ]


def _best(heading: str, sales: list[Entry]) -> Table:
    best = list(_summed(sales, lambda sale: (sale.because, sale.product)).items())[:BEST_LISTED]
    names = Names.of(key for (because, product), _sums in best for key in (*because, product))
    rows = [
        (
            f"{names.joined(because)} → {names[product]}" if because else names[product],
            [number(sums.purchases), money(sums.revenue)],
        )
        for (because, product), sums in best
    ]
    return Table((heading, _("Bought"), _("Revenue")), rows)


def _chart(days: list[date], by_day: dict[date, Sum]) -> dict[str, Any]:
    """Revenue by day; or clicks, where the shop reports no revenue."""
    earning = any(sums.revenue > 0 for sums in by_day.values())
    values = {day: max(float(sums.revenue), 0) if earning else sums.clicks for day, sums in by_day.items()}
    up, across = linear(max(values.values()), BOTTOM, TOP, 1), day_axis(days)
    title, written = (_("Attributed revenue by day"), money) if earning else (_("Clicks by day"), number)
    return day_grid(title, days, up, number) | {
        "width": f"{70 / len(days):.2f}",
        "bars": [
            (across(place), up(values[day]), f"{date_format(day)}: {written(values[day])}")
            for place, day in enumerate(days)
            if day in values
        ],
    }
