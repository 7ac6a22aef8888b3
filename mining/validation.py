"""Checks of a caller's settings. Each returns the value, or raises an `InputError` that names the setting."""

import math
from collections.abc import Collection, Iterable
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from mining.errors import InputError


def number(name: str, value: Any, *, at_most: float = math.inf, positive: bool = False) -> float:
    """A float from 0 to `at_most`."""
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        typed = float(str(value)) if isinstance(value, np.floating) else float(value)
        if (typed > 0 if positive else typed >= 0) and typed <= at_most:
            return typed
    lowest = "above 0" if positive else "of at least 0"
    highest = f" and at most {at_most:g}" if at_most < math.inf else ""
    raise InputError(f"{name} must be a number {lowest}{highest}, not {value!r}.")


def share(name: str, value: Any) -> float:
    """A float above 0 and at most 1."""
    return number(name, value, at_most=1, positive=True)


def fraction(name: str, value: Any) -> float:
    """A float from 0 to 1."""
    return number(name, value, at_most=1)


def whole_number(name: str, value: Any, *, at_least: int = 1, at_most: float = math.inf) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and at_least <= int(value) <= at_most:
        return int(value)
    highest = f" and at most {at_most:,}" if at_most < math.inf else ""
    raise InputError(f"{name} must be a whole number of at least {at_least}{highest}, not {value!r}.")


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def collection(name: str, value: Any) -> Iterable[Any]:
    """Text is refused, as it would pass for its letters."""
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a collection of items, such as [{value!r}].")
    return value


def true_or_false(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)
