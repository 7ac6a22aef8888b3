"""Whether a run looks like the result of lost orders or a wrong setting, and must wait for a merchant."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from recommendations import store
from recommendations.models import MiningRun
from recommendations.models.findings import Hold

LARGE_FALL = 1 / 3  # of the live run's orders
FEW_ORDERS = 10  # a new shop that deletes its trial orders is not asked about them
NAMED_PRODUCTS = 100


def losing_their_rules(stored: store.StoredRun, live: MiningRun) -> list[str]:
    """The products that have rules in the live run and none in the stored one, bestsellers first."""
    served = live.products.using(live._state.db).filter(rule_count__gt=0).order_by("-order_count", "product")
    keys = served.values_list("product", flat=True)
    return [key for key in keys if key not in stored.codes or not stored.sizes[stored.codes[key]]]


def reason_to_hold(run: MiningRun, live: MiningRun, losing: int) -> str:
    """Empty if there is none. `losing` products have rules in the live run and none in this."""
    counts = {
        "orders": run.order_count,
        "live_orders": live.order_count,
        "rules": run.rule_count,
        "live_rules": live.rule_count,
        "losing": losing,
        "served": live.covered_products,
    }
    as_many_lines = run.line_count >= 0.9 * live.line_count
    # From about as many lines, a new version may well choose other rules, and the same settings fewer.
    upgraded = as_many_lines and run.findings.version != live.findings.version and run.rule_count > 0
    same_footing = as_many_lines and run.settings == live.settings
    if live.order_count - run.order_count > max(LARGE_FALL * live.order_count, FEW_ORDERS):
        reason = _("It found %(orders)s orders, where the live rules rest on %(live_orders)s.")
    elif upgraded:
        reason = ""
    elif 2 * run.rule_count < live.rule_count and not same_footing:
        reason = _("It has %(rules)s rules from %(orders)s orders, where %(live_rules)s rules are live.")
    elif 2 * losing > live.covered_products:
        reason = _("%(losing)s of the %(served)s products that have rules would lose them all.")
    else:
        reason = ""
    return reason % {name: f"{count:,}" for name, count in counts.items()}


def describe_hold(run: MiningRun, live: MiningRun, losing: Sequence[str]) -> Hold:
    """`losing` has the bestsellers first."""
    return Hold(list(losing[:NAMED_PRODUCTS]), len(losing), " ".join(_repairs(run, live)))


def _repairs(run: MiningRun, live: MiningRun) -> list[str]:
    """Each cause that explains at least a tenth of the live run's lines."""
    more = {name: count - live.left_out.get(name, 0) for name, count in run.left_out.items()}
    causes = {
        "excluded_lines": _(
            "%(lines)s more order lines are left out by the shop's settings, as those of cancelled orders "
            "are. If orders were given the wrong status, put it back."
        ),
        "lines_without_product": _(
            "%(lines)s more order lines have no product. If products were deleted or imported anew, "
            "restore them or link the lines to them again."
        ),
        "lines_without_time": _("%(lines)s more order lines have no time. Give those orders their dates."),
    }
    lost = {text: more.get(name, 0) for name, text in causes.items()}
    gone = _(
        "%(lines)s order lines are no longer there to read. If orders were deleted or archived by mistake, "
        "restore them."
    )
    lost[gone] = live.line_count - run.line_count - sum(lost.values())
    repairs = [text % {"lines": f"{lines:,}"} for text, lines in lost.items() if lines > live.line_count / 10]
    names = run.settings.keys() | live.settings.keys()
    if changed := sorted(name for name in names if run.settings.get(name) != live.settings.get(name)):
        settings = _(
            "These settings have changed: %(names)s. If that was a mistake, a developer can undo it."
        )
        repairs.insert(0, settings % {"names": ", ".join(changed)})
    return repairs or [_("The orders hold other products than before. Check any recent import of products.")]
