"""Scales for the charts, which are SVG made on the server."""

import math
from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True)
class Axis:
    """Maps values from the first tick to the last onto coordinates from `start` to `end`."""

    ticks: list[float]
    start: float
    end: float
    logarithmic: bool = False

    def __call__(self, value: float) -> str:
        """As text, so that no locale writes it with a comma."""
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
