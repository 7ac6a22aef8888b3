"""What a run found, and what it lacked, for a merchant to read."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.admin.figures import Tile
from recommendations.admin.storefront import OnSale
from recommendations.admin.wording import counted, number, percent, times
from recommendations.models import MiningRun

FIXED_THRESHOLDS = ("MIN_SUPPORT", "MIN_COUNT", "RELATIVE_SUPPORT", "MIN_CONFIDENCE", "MIN_LIFT")
THIN_COVERAGE = 0.5


def context(run: MiningRun, on_sale: OnSale | None) -> dict[str, Any]:
    """For findings.html."""
    return {
        "tiles": _tiles(run, on_sale),
        "hit_rates": _hit_rates(run),
        "findings": run.findings,
        "tuned": run.settings.get("TUNE", True) and run.settings.get("RANK_BY", "blend") == "blend",
        "missing": _what_is_missing(run),
    }


def _tiles(run: MiningRun, on_sale: OnSale | None) -> list[Tile]:
    """Coverage is of what is on sale now; for a run whose rules are gone, of what had sold."""
    if on_sale is None:
        covered, total, sales = run.covered_products, run.product_count, run.covered_sales
        note = _("%(covered)s of the %(total)s that had sold")
    else:
        covered, total = int(on_sale.has_rules.sum()), len(on_sale.keys)
        sales = on_sale.orders[on_sale.has_rules].sum() / max(on_sale.orders.sum(), 1)
        note = _("%(covered)s of the %(total)s on sale")
    source = ngettext("from %(count)s order", "from %(count)s orders", run.order_count)
    return [
        Tile(_("Rules"), number(run.rule_count), counted(source, run.order_count)),
        Tile(
            _("Products with rules"),
            percent(covered / max(total, 1)),
            note % {"covered": number(covered), "total": number(total)},
        ),
        Tile(_("Sales with rules"), percent(sales), _("the same, weighed by their orders")),
    ]


def _hit_rates(run: MiningRun) -> list[dict[str, Any]]:
    """Each beside what it is to beat; nothing where there were too few orders to test on."""
    if not (rates := run.findings.hit_rates):
        return []
    names, gain = (_("Suggestions"), _("Bestsellers")), _("%(gain)s the hits of bestsellers")
    tests = [
        (_("On a product's page"), names, (rates.page, rates.bestsellers), gain),
        (_("In a cart"), names, (rates.cart, rates.bestsellers), gain),
        (
            _("Knowing the customer"),
            (_("Known"), _("Anonymous")),
            (rates.personal, rates.anonymous),
            _("%(gain)s the hits for returning customers"),
        ),
    ]
    measured: list[Any] = [test for test in tests if None not in test[2]]
    longest = max((value for test in measured for value in test[2]), default=0) or 1
    return [
        {
            "label": label,
            "gain": text % {"gain": times(values[0] / values[1])} if values[1] else "",
            "bars": [
                {"label": name, "text": percent(value, 1), "length": f"{value / longest:.3f}"}
                for name, value in zip(labels, values, strict=True)
            ],
        }
        for label, labels, values, text in measured
    ]


def _what_is_missing(run: MiningRun) -> str:
    """Why a run has few rules or none; empty where it has enough."""
    if run.rule_count and run.covered_sales >= THIN_COVERAGE:
        return ""
    excluded = run.left_out.get("excluded_lines", 0)
    fixed = [name for name in FIXED_THRESHOLDS if name in run.settings]
    if not run.order_count and excluded:
        text = _("No order counts yet: the shop's settings leave out every order line (%(lines)s).")
    elif not run.order_count:
        text = _("There are no orders yet. Until there are, suggestions rest on names and categories.")
    elif run.line_count <= run.order_count and not run.rule_count:
        text = _(
            "Every order so far (%(orders)s) holds a single product. Rules need orders of two or more, or "
            "customers who come back. Until then, suggestions rest on names, categories and sales."
        )
    elif fixed:
        text = _(
            "Few products, or none, reach the thresholds that the shop's settings fix (%(names)s). "
            "A developer can lower them, or remove them to have them chosen from the orders."
        )
    else:
        text = _(
            "There are too few orders (%(orders)s so far) for most products to have rules of their own, as "
            "in most shops. Their suggestions rest on what sells with similar products, and on names, "
            "categories and sales."
        )
    return text % {"orders": number(run.order_count), "lines": number(excluded), "names": ", ".join(fixed)}


def facts(run: MiningRun) -> list[tuple[str, str]]:
    """What it read, what it left out, and where its time went."""
    left_out = {
        "excluded_lines": _("Lines left out by the shop's settings"),
        "lines_without_product": _("Lines whose product is gone"),
        "lines_without_time": _("Lines whose order has no time"),
        "oversize_orders": _("Orders too large to learn from"),
    }
    seconds = _("%(seconds)s s")
    timed = [phase for phase in MiningRun.Phase if phase in run.timings]
    return [
        (_("Order lines read"), number(run.line_count)),
        *((left_out.get(name, name), number(count)) for name, count in run.left_out.items() if count),
        *((str(phase.label), seconds % {"seconds": number(run.timings[phase], 1)}) for phase in timed),
    ]
