"""Turn what is known of a pair into its rule's two scores: one for a product's page, and one for a cart."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mining.ranking.arrays import Floats
from mining.ranking.options import Options
from mining.ranking.pairs import LeadGroup, Pairs
from mining.ranking.sales import Sales

LATER_SHARE = 0.3  # a "went on to buy" rule scores this much of what the same figures give "bought together"


@dataclass(frozen=True)
class Formula:
    """confidence × lift^a × buyers / (buyers + b) × trend^c × directness^d, on weighted orders."""

    lift_exponent: float  # a
    confidence_smoothing: float  # orders that are added to the denominator of confidence
    buyer_smoothing: float  # b
    trend_exponent: float  # c
    directness_exponent: float  # d

    def with_options(self, options: Options) -> Self:
        if options.lift_exponent is None:
            return self
        return replace(self, lift_exponent=float(options.lift_exponent))

    def scores(
        self,
        group: LeadGroup,
        pairs: Pairs,
        sales: Sales,
        trend: NDArray[np.float32],
        directness: Floats | float,
    ) -> NDArray[np.float32]:
        confidence = pairs.weight / (group.lead_weights[pairs.lead_number] + self.confidence_smoothing)
        lift = confidence / sales.support[pairs.partner]
        scores = confidence * lift**self.lift_exponent
        scores *= pairs.buyers / (pairs.buyers + self.buyer_smoothing)
        scores *= trend**self.trend_exponent * directness**self.directness_exponent
        return np.asarray(scores * (LATER_SHARE if group.transactions.later else 1), np.float32)

    def rough_scores(self, pairs: Pairs, partner_factors: Floats) -> Floats:
        """These order one lead's pairs nearly as `scores` will, at a small part of the cost."""
        buyer_factors = pairs.buyers / (pairs.buyers + self.buyer_smoothing)
        return pairs.weight * partner_factors[pairs.partner] * buyer_factors

    def partner_factors(self, sales: Sales) -> Floats:
        """By item: the part of a rough score that depends on the partner alone.

        A rough score is about the score's root of degree 1 + a, so that it needs no power of the weight.
        """
        exponent = self.lift_exponent / (1 + self.lift_exponent)
        return np.asarray(sales.support**-exponent * sales.trend ** (self.trend_exponent / 3))


PAGE = Formula(
    lift_exponent=0.5,
    confidence_smoothing=40.0,
    buyer_smoothing=4.0,
    trend_exponent=0.6,
    directness_exponent=0.125,
)
CART = Formula(
    lift_exponent=0.25,
    confidence_smoothing=10.0,
    buyer_smoothing=2.0,
    trend_exponent=0.5,
    directness_exponent=0.75,
)
