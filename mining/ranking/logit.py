"""Fit the weights of a linear score to what shoppers chose: a conditional logit, by Newton's method."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from mining.ranking.arrays import Floats

AnyWeights = TypeVar("AnyWeights", bound=tuple[float, ...])

MOST_STEPS = 8
LEAST_GAIN = 0.1  # in log-likelihood, for another step to be worth its time


class Choice(NamedTuple):
    """Some candidates, of which a shopper bought one."""

    values: Floats  # signals x candidates
    bought: int  # its column
    importance: float = 1.0  # beside the other choices

    @classmethod
    def of(
        cls, items: NDArray[Any], values: Floats, bought_item: int, importance: float = 1.0
    ) -> Self | None:
        """None if what was bought is no candidate, which no weights can mend."""
        columns = np.flatnonzero(items == bought_item)
        return cls(values, int(columns[0]), importance) if len(columns) else None

    def place(self, weights: Floats) -> int:
        """How many candidates these weights put before the one that was bought."""
        scores = weights @ self.values
        return int(np.count_nonzero(scores > scores[self.bought]))


def fit_weights(choices: Sequence[Choice], defaults: AnyWeights, prior: float | Floats) -> AnyWeights:
    """The likeliest weights, given a normal prior around the `defaults` whose precision is `prior`.

    So a few choices move the weights a little, and many decide them. `defaults` is a named tuple.
    """
    if not choices:
        return defaults
    values = np.concatenate([choice.values for choice in choices], axis=1)
    sizes = np.array([choice.values.shape[1] for choice in choices])
    starts = sizes.cumsum() - sizes
    importance = np.array([choice.importance for choice in choices])
    importance /= importance.mean()
    bought_values = values[:, starts + [choice.bought for choice in choices]] @ importance
    centre = np.array(defaults)

    def loss_and_chances(weights: Floats) -> tuple[float, Floats]:
        scores = weights @ values
        highest = np.maximum.reduceat(scores, starts)
        odds = np.exp(scores - highest.repeat(sizes))
        totals = np.add.reduceat(odds, starts)
        misfit = (np.log(totals) + highest) @ importance - weights @ bought_values
        return float(misfit + (prior * np.square(weights - centre)).sum() / 2), odds / totals.repeat(sizes)

    weights = centre
    loss, chances = loss_and_chances(weights)
    for _ in range(MOST_STEPS):
        weighted = values * chances
        expected = np.add.reduceat(weighted, starts, axis=1)  # signals x choices
        gradient = bought_values - expected @ importance - prior * (weights - centre)
        weighted *= importance.repeat(sizes)
        curvature = weighted @ values.T - (expected * importance) @ expected.T + prior * np.eye(len(weights))
        step = np.linalg.solve(curvature, gradient)
        while (trial := loss_and_chances(weights + step))[0] > loss + 1e-6:  # the step went too far
            step /= 2
        weights, gain = weights + step, loss - trial[0]
        loss, chances = trial
        if gain < LEAST_GAIN:
            break
    return type(defaults)(*weights.round(4).tolist())
