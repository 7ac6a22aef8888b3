"""The page at /api/: examples that run against this shop, and the parameters from its OpenAPI schema."""

from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer2
from drf_spectacular.views import SpectacularAPIView

from recommendations.experiments import group_of
from shop.catalogue import showpieces

# Plain JSON first, as a browser shows that and downloads the other types.
schema = SpectacularAPIView.as_view(
    renderer_classes=[OpenApiJsonRenderer2, *SpectacularAPIView.renderer_classes]
)


class Example(NamedTuple):
    title: str
    address: str


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    paths = SchemaGenerator().get_schema(public=True)["paths"]  # type: ignore[no-untyped-call]
    endpoints: list[dict[str, Any]] = [
        {"method": method.upper(), "path": path, **operation}
        for path, operations in paths.items()
        for method, operation in operations.items()
    ]
    context = {
        "examples": _examples(request),
        "tokens_from": reverse("recommendations:suggestions", query={"placement": "home", "limit": 2}),
        "endpoints": endpoints,
        "group": group_of(request),
    }
    return render(request, "shop/api.html", context)


def _examples(request: HttpRequest) -> list[Example]:
    def example(title: str, name: str, **query: Any) -> Example:
        return Example(title, reverse(f"recommendations:{name}", query=query))

    if not (products := showpieces()):
        return []
    first, cart = products[0], products[-2:]
    names, keys = " and ".join(map(str, cart)), [each.pk for each in cart]
    examples = [
        example(f"What goes with {first}", "suggestions", product=first.pk, limit=3),
        example(f"What goes with a cart of {names}", "suggestions", product=keys, limit=3),
        example(f"The bundle to sell with {first}", "bundle", product=first.pk),
        example(
            f"What goes with {first}, up to £3 and one from a category",
            "suggestions",
            product=first.pk,
            max_price=3,
            per_category=1,
            limit=3,
        ),
        example("The bestsellers", "suggestions", limit=3),
        example("A list as HTML, for a cached or static page", "fragment", product=first.pk, limit=2),
        example(f"A list each for {names}", "batch", product=keys, limit=2),
    ]
    if request.user.is_authenticated:
        examples.append(example("For you, from your own orders", "suggestions", personal="true", limit=3))
    if request.user.has_perm("recommendations.view_rule"):
        examples.append(example("The live rules, for staff", "rules"))
    return examples
