"""The tags' HTML, for a page that is cached or that Django does not render."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request

from recommendations.api import parameters, schema
from recommendations.api.public import HEADERS, LookupView
from recommendations.host.undocumented import django_request

PERSONAL_SHELVES = ("for_you", "buy_again")
SHELVES = ("also_bought", "bought_together", "bestsellers", *PERSONAL_SHELVES)
# Every option has a value, since a template would read a missing one as the host's `string_if_invalid`.
DEFAULTS: dict[str, Any] = {"exclude": (), "variety": True} | dict.fromkeys(
    ["limit", "where", "per_category", "other_categories", "placement"]
)


class FragmentParameters(parameters.ListParameters):
    shelf = parameters.Repeated(
        lambda names: list(dict.fromkeys(names)),
        list(SHELVES),
        help_text="The tag to render; also_bought by default. Repeat it for several, which share no product.",
    )
    limit = parameters.Count(required=False)


class FragmentView(LookupView):
    @schema.extend_schema(
        operation_id="recommendations_fragment",
        parameters=[FragmentParameters],
        responses={(200, "text/html"): OpenApiTypes.STR, 400: schema.BAD_REQUEST},
    )
    def get(self, request: Request) -> HttpResponse:
        """The HTML that the tags render, to put into a page. Empty if there is nothing to suggest."""
        options = DEFAULTS | parameters.read(FragmentParameters, request)
        shelves, keys = options.get("shelf", ["also_bought"]), options.get("product", [])
        is_personal = options.get("personal") or not set(shelves).isdisjoint(PERSONAL_SHELVES)
        shopper = self.customer() if is_personal else None
        context = {
            "shelves": shelves,
            "products": keys[0] if len(keys) == 1 and options["placement"] != "cart" else keys,
            "source": ",".join(options.get("source", ())),
            "shopper": shopper,
            "customer": shopper if options.get("personal") else None,
        }
        page = render(django_request(request), "recommendations/fragment.html", {"asked": options | context})
        return HttpResponse(page.content.strip(), headers=HEADERS)
