"""The report's charts. They are HTML placed by percentages, so they fit any screen with readable text."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import pairwise
from typing import Any

from mining import charts
from mining.charts import LIFT_STEPS
from mining.ranking.word_rules import WordRule
from mining.report.wording import percent, sentence
from mining.rules import Rule


def legend() -> str:
    between = (f"{low}–{high}×" for low, high in pairwise(LIFT_STEPS))
    keys = enumerate([f"under {LIFT_STEPS[0]}×", *between, f"{LIFT_STEPS[-1]}× or more"])
    spans = " ".join(f'<span class="key shade-{shade}">{text}</span>' for shade, text in keys)
    return f"<p>Colour is how many times the usual rate: {spans}</p>"


def bar(rule: Rule | WordRule) -> str:
    """Its length is the confidence, and its colour the lift."""
    fill = f'<i class="shade-{charts.shade(rule.lift)}" style="width:{rule.confidence:.0%}"></i>'
    return f'<span class="bar">{fill}</span>'


def scatter(rules: Sequence[Rule], names: Mapping[Any, str]) -> str:
    """The best rules come first, and are drawn on top. The style shows a dot's caption on hover or focus."""
    supports = [rule.support for rule in rules]
    across = charts.logarithmic(min(supports), max(supports), 0, 100)
    up = charts.linear(max(rule.confidence for rule in rules), 0, 100, 0.01)
    parts = [
        f'<i class="across" style="left:{across(tick)}%"><b>{percent(tick)}</b></i>' for tick in across.ticks
    ]
    parts += [f'<i class="up" style="bottom:{up(tick)}%"><b>{percent(tick)}</b></i>' for tick in up.ticks]
    parts += [
        f'<span class="dot shade-{charts.shade(rule.lift)}" tabindex="-1" '
        f'style="left:{across(rule.support)}%;bottom:{up(rule.confidence)}%"></span>'
        f'<p class="caption">{escape(sentence(rule, names))}</p>'
        for rule in reversed(rules)
    ]
    return (
        "<figure><small>↑ Confidence: how often the rule holds</small>"
        f'<div class="plot">{"".join(parts)}</div>'
        '<small class="axis">Support: its share of all orders →</small></figure>'
    )
