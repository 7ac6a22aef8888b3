"""Axes, colours and positions for charts. The admin and the report add the markup.

The fixed positions are for an SVG 720 wide.
Coordinates are whole numbers or text, so that no locale writes them with a comma.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from textwrap import wrap

PLOT = {"left": 64, "right": 696, "top": 12, "bottom": 392}
CENTRE, RADIUS = (360, 230), 170
DOTS = 1_200
NEIGHBOURS = 12
LIFT_STEPS = (2, 5, 10, 50)

Point = tuple[int, int]


@dataclass(frozen=True)
class Axis:
    """Maps values from the first tick to the last onto coordinates from `start` to `end`."""

    ticks: list[float]
    start: float
    end: float
    logarithmic: bool = False

    def __call__(self, value: float) -> str:
        low, high = self.ticks[0], self.ticks[-1]
        share = math.log(value / low, high / low) if self.logarithmic else (value - low) / (high - low)
        return f"{self.start + share * (self.end - self.start):.1f}"


def _round_numbers(low: float, high: float) -> list[float]:
    """1, 2, 5, 10, 20 and so on, from below `low` to above `high`."""
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    return [float(f"{digit}e{power}") for power, digit in product(powers, (1, 2, 5))]


def linear(high: float, start: float, end: float, least_step: float) -> Axis:
    """From zero, in at most five round steps."""
    wanted = max(high / 5, least_step)
    step = next(value for value in _round_numbers(wanted, wanted) if value >= wanted)
    steps = max(math.ceil(round(high / step, 9)), 1)
    return Axis([round(step * place, 9) for place in range(steps + 1)], start, end)


def logarithmic(low: float, high: float, start: float, end: float) -> Axis:
    numbers = _round_numbers(low, high)
    first, last = max(n for n in numbers if n <= low), min(n for n in numbers if n >= high and n > low)
    return Axis([n for n in numbers if first <= n <= last], start, end, logarithmic=True)


def scatter_axes(supports: Sequence[float], confidences: Sequence[float]) -> tuple[Axis, Axis]:
    """Support across `PLOT`, and confidence up it."""
    across = logarithmic(min(supports), max(supports), PLOT["left"], PLOT["right"])
    return across, linear(max(confidences), PLOT["bottom"], PLOT["top"], 0.01)


def percent_places(share: float) -> int:
    """The decimal places that show a share's first digit as a percentage."""
    return max(-math.floor(math.log10(share) + 1e-9) - 2, 0)


def sample(size: int) -> list[int]:
    """At most `DOTS` positions, denser at the start: an even sample would miss the few commonest rules."""
    return list(range(size)) if size <= DOTS else sorted({size * step**2 // DOTS**2 for step in range(DOTS)})


def shade(lift: float) -> int:
    """From 0, below the first of `LIFT_STEPS`, to 4."""
    return bisect_right(LIFT_STEPS, lift)


@dataclass(frozen=True)
class Neighbour:
    """A product on the circle round `CENTRE`, and its label."""

    point: Point
    right: bool  # the label is on its right
    lines: list[tuple[str, str]]  # each line's distance below the point, and its text


def neighbours(names: Sequence[str]) -> list[Neighbour]:
    """Evenly spaced, clockwise from the top."""

    def place(index: int, name: str) -> Neighbour:
        angle = math.tau * (index + 0.5) / len(names)
        x, y = round(CENTRE[0] + RADIUS * math.sin(angle)), round(CENTRE[1] - RADIUS * math.cos(angle))
        lines = wrap(name, 19, max_lines=3, placeholder="…")
        top = round(-14 * math.cos(angle)) - 7 * len(lines) + 11
        return Neighbour(
            (x, y), x >= CENTRE[0], [(str(top + 14 * row), text) for row, text in enumerate(lines)]
        )

    return [place(index, name) for index, name in enumerate(names)]


def path(start: Point, end: Point) -> str:
    return "M{} {}L{} {}".format(*start, *end)


def stroke_width(confidence: float, strongest: float) -> str:
    return f"{1.5 + 6 * confidence / strongest:.1f}"
