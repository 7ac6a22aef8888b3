"""What a run found, and what it lacked, for a merchant to read."""

from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.admin.wording import number, percent, times
from recommendations.models import MiningRun

FIXED_THRESHOLDS = ("MIN_SUPPORT", "MIN_COUNT", "RELATIVE_SUPPORT", "MIN_CONFIDENCE", "MIN_LIFT")
THIN_COVERAGE = 0.5


class Tile(NamedTuple):
    label: str
    value: str
    note: str


def tiles(run: MiningRun) -> list[Tile]:
    counts = {"covered": number(run.covered_products), "sold": number(run.product_count)}
    orders = ngettext("from %(count)s order", "from %(count)s orders", run.order_count)
    return [
        Tile(_("Rules"), number(run.rule_count), orders % {"count": number(run.order_count)}),
        Tile(
            _("Products with suggestions"),
            percent(run.covered_products / max(run.product_count, 1)),
            _("%(covered)s of the %(sold)s that have sold") % counts,
        ),
        Tile(_("Sales with suggestions"), percent(run.covered_sales), _("of the items in all orders")),
    ]


def hit_rates(run: MiningRun) -> list[dict[str, Any]]:
    """Beside bestsellers; nothing where there were too few orders to test on."""
    if not (rates := run.report.get("hit_rate")):
        return []
    places = {"page": _("On a product's page"), "cart": _("In a cart")}
    longest = max(rates[name] for place in places for name in (place, f"bestsellers_{place}")) or 1
    compared = []
    for place, label in places.items():
        ours, theirs = rates[place], rates[f"bestsellers_{place}"]
        bars = [
            {"label": name, "text": percent(value, 1), "length": f"{value / longest:.3f}"}
            for name, value in ((_("Suggestions"), ours), (_("Bestsellers"), theirs))
        ]
        compared.append({"label": label, "bars": bars, "gain": times(ours / theirs) if theirs else ""})
    return compared


def what_is_missing(run: MiningRun) -> str:
    """Why a run has few rules or none; empty where it has enough."""
    if run.rule_count and run.covered_sales >= THIN_COVERAGE:
        return ""
    excluded = run.left_out.get("excluded_lines", 0)
    fixed = [name for name in FIXED_THRESHOLDS if name in run.settings]
    if not run.order_count and excluded:
        text = _("No order counts yet: the shop's settings leave out every order line (%(lines)s).")
    elif not run.order_count:
        text = _("There are no orders yet. Suggestions appear once two orders hold the same two products.")
    elif run.line_count <= run.order_count:
        text = _(
            "Every order so far (%(orders)s) holds a single product. Suggestions need orders of two or "
            "more; until then, shoppers see pins and bestsellers."
        )
    elif fixed:
        text = _(
            "Few products, or none, reach the thresholds that the shop's settings fix (%(names)s). "
            "A developer can lower them, or remove them to have them chosen from the orders."
        )
    else:
        text = _(
            "More orders are needed (%(orders)s so far). A rule takes two products that were bought together "
            "at least twice, and more often than chance. Products without one show pins and bestsellers."
        )
    return text % {"orders": number(run.order_count), "lines": number(excluded), "names": ", ".join(fixed)}


def facts(run: MiningRun) -> list[tuple[str, str]]:
    """What it read, what it left out, and where its time went."""
    left_out = {
        "excluded_lines": _("Lines left out by the shop's settings"),
        "lines_without_product": _("Lines whose product is gone"),
        "oversize_orders": _("Orders too large to learn from"),
    }
    timed = [phase for phase in MiningRun.Phase if phase in run.timings]
    return [
        (_("Order lines read"), number(run.line_count)),
        *((left_out.get(name, name), number(count)) for name, count in run.left_out.items() if count),
        *((str(phase.label), seconds(run.timings[phase])) for phase in timed),
    ]


def technical(run: MiningRun) -> list[tuple[str, Any]]:
    """The settings given, and the thresholds and tuning chosen, under their own names."""
    chosen = {part: run.report.get(part) or {} for part in ("thresholds", "tuning")}
    named = [(f"{part}: {name}", value) for part, values in chosen.items() for name, value in values.items()]
    return [*run.settings.items(), *named]


def seconds(value: float) -> str:
    return _("%(seconds)s s") % {"seconds": number(value, 1)}
