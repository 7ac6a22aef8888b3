"""What was shown, clicked and bought: by placement, source, product, rule and day."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

from django.http import HttpRequest
from django.urls import URLPattern
from django.utils.formats import date_format
from django.utils.text import capfirst, slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from mining.charts import linear
from recommendations.admin.base import ReportAdmin
from recommendations.admin.export import download
from recommendations.admin.figures import BOTTOM, TOP, Table, Tile, day_axis, day_grid
from recommendations.admin.wording import Names, money, number, rate
from recommendations.host import channels
from recommendations.host.settings import config
from recommendations.models import DailyTotal
from recommendations.models.totals import shop_day
from recommendations.tracking.sales import Report, Totals, counted_channels

PERIODS = (7, 30, 90, 365)
USUAL_PERIOD = 30
BEST_LISTED = 10
SOURCES = {
    "rule": gettext_lazy("Rules"),
    "inferred": gettext_lazy("Likely partners"),
    "similar": gettext_lazy("Alternatives"),
    "pinned": gettext_lazy("Pins"),
    "popular": gettext_lazy("Bestsellers"),
    "trending": gettext_lazy("Trending"),
    "new": gettext_lazy("New arrivals"),
    "reorder": gettext_lazy("Reorders"),
    "viewed": gettext_lazy("Recently viewed"),
}
EXPORTED = ("day", "placement", "source", "impressions", "clicks", "purchases", "revenue")

Counted = dict[tuple[date, str, str], Totals]  # by day, placement and source


class SalesAdmin(ReportAdmin):
    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        return [self.route("", self.report_view)]

    def report_view(self, request: HttpRequest) -> Any:
        length = next((days for days in PERIODS if str(days) == request.GET.get("days")), USUAL_PERIOD)
        today = shop_day()
        days = [today - timedelta(back) for back in reversed(range(length))]
        offered = _channel_names()
        channel = request.GET["channel"] if request.GET.get("channel") in offered else None
        report = Report(days[0], today, channel)
        counted = report.totals()
        if "export" in request.GET:
            name = " ".join(["suggestions", offered.get(channel or "", ""), f"{days[0]} to {today}"])
            return _export(f"{slugify(name)}.csv", counted)
        context = {"tracking": config().track, "periods": PERIODS, "length": length}
        context |= {"channels": list(offered.items()), "channel": channel or ""}
        if counted:
            by_day, whole = (
                _summed(counted, lambda day, placement, source: day),
                sum(counted.values(), Totals()),
            )
            context |= {
                "tiles": _tiles(whole),
                "without_order": money(whole.revenue_without_order) if whole.revenue_without_order else "",
                "tables": _tables(report, counted, by_day, with_email=whole.email_clicks > 0),
                "chart": _chart(days, by_day),
            }
        return self.page(request, "sales", context)


def _channel_names() -> dict[str, str]:
    """By key, for the channels in which anything was counted."""
    keys = counted_channels()
    names = channels.names() if keys else {}
    return dict(sorted(((key, names.get(key, key)) for key in keys), key=lambda each: each[1].casefold()))


def _summed(counted: Counted, by: Callable[[date, str, str], Any]) -> dict[Any, Totals]:
    """Most revenue first."""
    sums: defaultdict[Any, Totals] = defaultdict(Totals)
    for key, totals in counted.items():
        sums[by(*key)] += totals
    return dict(sorted(sums.items(), key=lambda each: (-each[1].revenue, -each[1].clicks, each[0])))


def _export(name: str, counted: Counted) -> Any:
    columns: list[Any] = list(map(DailyTotal._meta.get_field, EXPORTED))
    lines = [(*key, t.impressions, t.clicks, t.purchases, round(t.revenue, 2)) for key, t in counted.items()]
    return download(name, [capfirst(str(column.verbose_name)) for column in columns], [sorted(lines)])


def _tiles(whole: Totals) -> list[Tile]:
    on_pages = whole.clicks - whole.email_clicks
    counts = {
        "shown": number(whole.impressions),
        "on_pages": number(on_pages),
        "in_email": number(whole.email_clicks),
        "clicks": number(whole.clicks),
        "purchases": number(whole.purchases),
    }
    if whole.email_clicks:
        conversion = _("Clicked: %(clicks)s, of which %(in_email)s in e-mail. Bought: %(purchases)s.")
    else:
        conversion = _("Clicked: %(clicks)s. Bought: %(purchases)s.")
    return [
        Tile(_("Attributed revenue"), money(whole.revenue), _("from products bought after a click on them")),
        Tile(
            _("Click rate"),
            rate(on_pages, whole.impressions),
            _("Shown: %(shown)s. Clicked: %(on_pages)s.") % counts,
        ),
        Tile(_("Conversion"), rate(whole.purchases, whole.clicks), conversion % counts),
    ]


def _tables(report: Report, counted: Counted, by_day: dict[date, Totals], with_email: bool) -> list[Table]:
    """Clicks in e-mail have no impression, so they stay out of the click rate, in a column of their own."""
    columns: dict[str, Callable[[Totals], str]] = {
        _("Shown"): lambda each: number(each.impressions),
        _("Clicks"): lambda each: number(each.clicks - each.email_clicks),
        _("Click rate"): lambda each: rate(each.clicks - each.email_clicks, each.impressions),
        **({_("E-mail clicks"): lambda each: number(each.email_clicks)} if with_email else {}),
        _("Bought"): lambda each: number(each.purchases),
        _("Conversion"): lambda each: rate(each.purchases, each.clicks),
        _("Revenue"): lambda each: money(each.revenue),
    }

    def table(heading: str, sums: dict[str, Totals]) -> Table:
        rows = [(label, [cell(each) for cell in columns.values()]) for label, each in sums.items()]
        return Table((heading, *columns), rows)

    tables = [
        table(_("Placement"), _summed(counted, lambda day, placement, source: _label(placement))),
        table(
            _("Source"),
            _summed(counted, lambda day, placement, source: str(SOURCES.get(source, _label(source)))),
        ),
        _best(_("Products that earn most"), report.best_products(BEST_LISTED)),
        _best(_("Rules that earn most"), report.best_rules(BEST_LISTED)),
        table(_("Day"), {date_format(day): by_day[day] for day in sorted(by_day, reverse=True)}),
    ]
    return [each for each in tables if each.rows]


def _label(name: str) -> str:
    return capfirst(name.replace("_", " ").replace("-", " "))


def _best(heading: str, best: list[dict[str, Any]]) -> Table:
    names = Names.of(key for each in best for key in (*each.get("because", ()), each["product"]))
    rows = []
    for each in best:
        label = names[each["product"]]
        if "because" in each:
            label = f"{names.joined(each['because'])} → {label}"
        rows.append((label, [number(each["purchases"]), money(each["earned"])]))
    return Table((heading, _("Bought"), _("Revenue")), rows)


def _chart(days: list[date], by_day: dict[date, Totals]) -> dict[str, Any]:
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
