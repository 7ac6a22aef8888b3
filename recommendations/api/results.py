"""Suggestions as the public sees them: no sales figure, and only the product fields that the host chose."""

from collections.abc import Mapping, Sequence
from typing import Any

from rest_framework.request import Request

from recommendations.api.figures import coarse_confidence, coarse_lift, score_at
from recommendations.api.products import represent
from recommendations.host import ids
from recommendations.host.settings import config
from recommendations.serving import wording
from recommendations.serving.candidates import Entry
from recommendations.serving.lookups import Answer
from recommendations.tracking import token

Result = dict[str, Any]


class Results:
    """Writes the results of one response. A product that is in several lists is serialized once."""

    def __init__(self, answers: Sequence[Answer], request: Request, keys: Mapping[str, str]) -> None:
        """`keys` has the key for each id in the request."""
        entries = [entry for answer in answers for shelf in answer.shelves for entry in shelf.entries]
        products = {entry.key: entry.product for entry in entries}
        self._shown = dict(zip(products, represent(list(products.values()), request), strict=True))
        self._ids = {key: ids.canonical(given) for given, key in keys.items()}

    def of(
        self, answer: Answer, entries: Sequence[Entry], placement: str | None, in_cart: bool = False
    ) -> list[Result]:
        in_cart = in_cart or len(answer.given) > 1
        reasons: dict[Any, str] = {}  # most of a list's products share theirs
        results = []
        for place, (candidate, product, antecedent, _) in enumerate(entries):
            because = [given for key, given in answer.given.items() if key in candidate.antecedent]
            grounds = candidate.source, candidate.antecedent, candidate.later, candidate.is_bestseller
            if grounds not in reasons:
                reasons[grounds] = wording.reason(candidate, antecedent, in_cart)
            result = {
                "product": self._shown[candidate.key],
                "source": candidate.source,
                "because": [self._ids[key] for key in because],
                "reason": reasons[grounds],
                "score": score_at(place, candidate.score),
                "confidence": coarse_confidence(candidate.confidence, candidate.count),
                "lift": coarse_lift(candidate.lift),
            }
            if placement and config().track:
                result["token"] = token(product, candidate.source, placement, because, answer.channel)
            results.append(result)
        return results
