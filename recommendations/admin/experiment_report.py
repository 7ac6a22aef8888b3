"""An experiment's result in a merchant's words: a sentence, figures and a chart."""

import math
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from mining.charts import Axis, linear
from recommendations.admin.figures import BOTTOM, TOP, Table, Tile, day_axis, day_grid
from recommendations.admin.wording import money, number, percent, rate
from recommendations.experiments.results import looks
from recommendations.experiments.statistics import LEAST_BUYERS, Figures, Interval, Look, Verdict
from recommendations.models import Experiment
from recommendations.models.experiments import Group
from recommendations.models.totals import shop_day

EFFECTS = (0.1, 0.05, 0.02, 0.01)  # the wait is given for the largest that the data cannot yet show
DAY = timedelta(days=1)


def report(experiment: Experiment) -> dict[str, Any]:
    days = looks(experiment)
    look = days[-1]
    headings = _("Visitors"), _("Orders"), _("Revenue"), _("Conversion"), _("Order value"), _("Per visitor")
    groups = {Group.SUGGESTIONS: look.shown, Group(experiment.holdout): look.held_out}
    return {
        "sentence": _sentence(experiment, look),
        "verdict": look.verdict.name.lower(),
        "warning": _split_warning(experiment, look),
        "tiles": [
            _tile(_("Revenue per visitor"), look.revenue),
            _tile(_("Conversion"), look.conversion),
            _tile(_("Revenue per buyer"), look.per_buyer),
        ],
        "table": Table((_("Group"), *headings), [(str(g.label), _cells(f)) for g, f in groups.items()]),
        "cap": money(look.cap) if look.revenue else "",
        "chart": _chart(experiment, days),
    }


def _sentence(experiment: Experiment, look: Look) -> str:
    if look.revenue is None or look.verdict is Verdict.UNDECIDED:
        return _wait(experiment, look) if experiment.is_running else _without_answer(look)
    low, estimate, high = look.revenue
    if look.verdict is Verdict.BETTER:
        text = _(
            "Better: visitors who see suggestions spend {size} more, very likely between {least} and {most}."
        )
    else:
        text = _(
            "Worse: visitors who see suggestions spend {size} less, very likely between {least} and {most}."
        )
    least, most = sorted(map(abs, (low, high)))
    return text.format(size=percent(abs(estimate)), least=percent(least), most=percent(most))


def _without_answer(look: Look) -> str:
    if look.revenue is None:
        text = _(
            "It ended too early to compare the groups, so it says nothing about suggestions. "
            "A comparison needs {least} buyers in each group."
        )
        return text.format(least=number(LEAST_BUYERS))
    text = _(
        "It ended without an answer: visitors who see suggestions may spend anything from {less} less "
        "to {more} more."
    )
    return text.format(less=percent(-look.revenue.low), more=percent(look.revenue.high))


def _wait(experiment: Experiment, look: Look) -> str:
    now = timezone.now()
    for effect in EFFECTS:
        growth = look.growth_needed(effect)
        if growth is None or now - experiment.started_at < DAY:
            return _("Too early to tell. Estimating the wait needs a day, and orders in both groups.")
        if growth > 1:
            days = math.ceil((now - experiment.started_at) / DAY * (growth - 1))
            if days > (experiment.ends_at - now) / DAY:
                text = _(
                    "Too early to tell, and at this rate a difference of {size} is unlikely to show "
                    "before the end."
                )
            else:
                text = ngettext(
                    "Too early to tell: a difference of {size} would probably show in {days} more day.",
                    "Too early to tell: a difference of {size} would probably show in {days} more days.",
                    days,
                )
            return text.format(size=percent(effect), days=number(days))
    return _("There is no difference worth waiting for.")


def _split_warning(experiment: Experiment, look: Look) -> str:
    share = experiment.percent / 100
    if not look.split_is_off(share):
        return ""
    text = _(
        "Do not trust this result: {found} of the visitors are in the holdout group, not {share}. "
        "Ask a developer whether pages fail for one group, or an app does not report its visitors."
    )
    visitors = look.shown.visitors + look.held_out.visitors
    return text.format(found=rate(look.held_out.visitors, visitors), share=percent(share))


def _signed(share: float, places: int = 1) -> str:
    size = _("%(number)s%%") % {"number": number(abs(share) * 100, places)}
    return ("+" if share > 0 else "−" if share < 0 else "") + size


def _tile(label: str, interval: Interval | None) -> Tile:
    if interval is None:
        return Tile(label, "–", _("compared once each group has %(least)s buyers") % {"least": LEAST_BUYERS})
    note = _("with suggestions; very likely between {low} and {high}")
    return Tile(
        label, _signed(interval.estimate), note.format(low=_signed(interval.low), high=_signed(interval.high))
    )


def _cells(group: Figures) -> list[str]:
    totals = number(group.visitors), number(group.orders), money(group.revenue)
    averages = (money(group.revenue / count) if count else "–" for count in (group.orders, group.visitors))
    return [*totals, rate(group.buyers, group.visitors), *averages]


def _chart(experiment: Experiment, days: list[Look]) -> dict[str, Any] | None:
    intervals = {place: interval for place, look in enumerate(days) if (interval := look.revenue)}
    if len(intervals) < 2:
        return None
    # The first days' intervals are so wide that they would flatten the rest, so they are cut off.
    latest = intervals[max(intervals)]
    half = linear(1.5 * max(-latest.low, latest.high), 0, 1, 0.01).ticks[-1]
    up = Axis([-half, -half / 2, 0, half / 2, half], BOTTOM, TOP)
    dates = [shop_day(experiment.started_at) + DAY * place for place in range(len(days))]
    across = day_axis(dates)
    low, line, high = (
        [f"{across(place)},{up(min(max(each[side], -half), half))}" for place, each in intervals.items()]
        for side in range(3)
    )
    title = _("Difference in revenue per visitor, as known each day")
    places = 0 if round(half * 100) % 2 == 0 else 1
    grid = day_grid(title, dates, up, lambda tick: _signed(tick, places))
    return grid | {"line": " ".join(line), "band": " ".join(low + high[::-1])}
