"""Suggestions as the public sees them: no sales figure, and only the product fields that the host chose."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import get_language
from rest_framework.request import Request

from recommendations.api.figures import coarse_confidence, coarse_lift, score_at
from recommendations.api.products import represent
from recommendations.host.keys import key_field
from recommendations.host.settings import config
from recommendations.serving.lookups import Answer
from recommendations.tracking import token

Result = dict[str, Any]


def results(answers: Sequence[Answer], request: Request, placement: str | None) -> list[list[Result]]:
    """Of each answer's list or bundle. A product that is in several is serialized once."""
    products = {key: product for answer in answers for key, product in answer.page.products().items()}
    shown = dict(zip(products, represent(list(products.values()), request), strict=True))
    language, tracked = get_language(), config().track and placement

    def result(key: str, fields: Result) -> Result:
        fields = {"product": shown[key], **fields}
        if tracked:
            fields["token"] = token(products[key], fields["source"], tracked, fields["because"])
        return fields

    return [[result(*each) for each in _outline(answer, language).items()] for answer in answers]


def _outline(answer: Answer, language: str | None) -> dict[str, Result]:
    """By product key, the fields that stay the same for as long as the list does."""
    page, name = answer.page, (language, *answer.given.values())
    if name in page.notes:
        return page.notes[name]  # type: ignore[no-any-return]
    primary_key = key_field().to_python
    reasons: dict[Any, str] = {}
    outline = {}
    for place, entry in enumerate(page.bundle or page.entries):
        suggestion, why = answer.suggestion(entry), entry.why
        if (cause := (why.basis, why.antecedent, why.from_history)) not in reasons:
            reasons[cause] = suggestion.reason
        outline[entry.key] = {
            "source": suggestion.source,
            "because": list(map(primary_key, suggestion.because)),
            "reason": reasons[cause],
            "score": score_at(place, suggestion.score),
            "confidence": coarse_confidence(suggestion.confidence, why.count),
            "lift": coarse_lift(suggestion.lift),
        }
    page.notes[name] = outline
    return outline
