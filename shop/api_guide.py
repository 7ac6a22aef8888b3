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
from shop.visitor import visitor_of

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
        example(f"Alternatives to {cart[0]}", "similar", product=keys[0], limit=3),
        example(
            f"All the shelves of the page of {first}", "shelves", page="product", product=first.pk, limit=2
        ),
        example(
            f"The home page of a guest who has viewed {first}",
            "shelves",
            page="home",
            viewed=first.pk,
            limit=2,
        ),
        example("What is trending, and what is new", "shelves", shelf=["trending", "new_arrivals"], limit=2),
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
    for country in visitor_of(request).countries[1:2]:
        examples.append(
            example(f"The bestsellers in {country}", "suggestions", channel=country.code, limit=3)
        )
    if request.user.is_authenticated:
        examples.append(example("For you, from your own orders", "suggestions", personal="true", limit=3))
    if request.user.has_perm("recommendations.view_rule"):
        examples.append(example("The live rules, for staff", "rules"))
        examples.append(
            example(
                f"Why the page of {first} shows what it does, for staff",
                "preview",
                page="product",
                product=first.pk,
                limit=2,
            )
        )
    if request.user.has_perm("recommendations.view_decision"):
        examples.append(example("The merchant's decisions, for staff", "decisions"))
    return examples
