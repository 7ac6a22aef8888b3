"""What an experiment could show in this shop, in a merchant's words."""

from datetime import timedelta
from typing import Any

from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from recommendations.admin.figures import Table
from recommendations.admin.wording import number, percent
from recommendations.experiments.forecast import Forecast, forecast
from recommendations.models.experiments import LONGEST
from recommendations.models.totals import shop_day

LENGTHS = (30, 60, 90, LONGEST.days)
SHARES_HELD_OUT = (0.5, 0.25, 0.1)
HOPED_GAIN = 0.1
LARGEST_GAIN = 1.0  # no suggestion doubles a shop's revenue, so a larger figure would say nothing


def outlook() -> dict[str, Any]:
    expected = forecast()
    if expected is None:
        return {
            "sentence": _(
                "The shop has no recent orders, so there is no telling what an experiment could show."
            )
        }
    basis = _(
        "Orders in the last %(days)s days: %(orders)s. The table takes it that they go on at this rate."
    )
    notes = [basis % {"days": number(expected.days), "orders": number(expected.orders)}]
    if not expected.knows_totals:
        notes.append(
            _("Few order totals have been recorded so far, so they are taken to vary as in other shops.")
        )
    headings = [_("%(share)s held out") % {"share": percent(share)} for share in SHARES_HELD_OUT]
    rows = [(_until(days), [_cell(expected, days, share) for share in SHARES_HELD_OUT]) for days in LENGTHS]
    return {
        "sentence": _sentence(expected),
        "table": Table((_("Smallest gain in revenue that would probably show"), *headings), rows),
        "notes": notes,
    }


def _sentence(expected: Forecast) -> str:
    values = {"size": percent(HOPED_GAIN), "longest": number(LONGEST.days)}
    if days := expected.days_needed(HOPED_GAIN, LONGEST.days):
        text = ngettext(
            "With half held out, a gain of {size} would probably show within {days} day, by {date}.",
            "With half held out, a gain of {size} would probably show within {days} days, by {date}.",
            days,
        )
        return text.format(days=number(days), date=_date_after(days), **values)
    best = expected.smallest_gain(LONGEST.days, 0.5)
    if best is None or best > LARGEST_GAIN:
        text = _("The shop has too few orders for an experiment: {longest} days would not give an answer.")
        return text.format(**values)
    text = _(
        "The shop has too few orders to show a gain of {size}. Even after {longest} days, an experiment "
        "would probably give an answer only if suggestions raise revenue by {best} or more."
    )
    return text.format(best=percent(best), **values)


def _cell(expected: Forecast, days: int, share: float) -> str:
    gain = expected.smallest_gain(days, share)
    return _("no answer") if gain is None or gain > LARGEST_GAIN else percent(gain)


def _until(days: int) -> str:
    return _("In %(days)s days, by %(date)s") % {"days": number(days), "date": _date_after(days)}


def _date_after(days: int) -> str:
    return date_format(shop_day() + timedelta(days))
