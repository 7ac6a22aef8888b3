"""Suggestions for anyone."""

from collections.abc import Sequence
from typing import Any

import orjson
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpResponse
from django.utils.translation import gettext as _
from rest_framework.exceptions import ValidationError
from rest_framework.permissions import AllowAny
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.utils.encoders import JSONEncoder
from rest_framework.views import APIView

from recommendations.api import parameters, schema
from recommendations.api.authentication import HostAuthenticationMixin
from recommendations.api.products import represent
from recommendations.api.results import Result, Results
from recommendations.host import ids
from recommendations.host.history import BadCustomer, check_customer, is_guest, knows_customers
from recommendations.serving import cache
from recommendations.serving.lookups import Answer, bundle_of, look_up
from recommendations.serving.shelves import LIST_SOURCES, SHELVES, Shelf, shelves_of
from recommendations.serving.wording import groups_of

# What may be shown can depend on the user and changes with the stock, so no cache may answer unasked.
HEADERS = {"Cache-Control": "private, no-cache", "Vary": "Cookie, Authorization"}
JSON_OPTIONS = orjson.OPT_NON_STR_KEYS | orjson.OPT_PASSTHROUGH_DATETIME  # as REST framework writes them
# The parameters that `look_up` takes as they are.
OPTIONS = ("where", "category", "per_category", "other_categories", "variety", "offset", "channel")
FOR_THE_USER = ("for_you", "buy_again")


class PublicView(APIView):
    permission_classes = (AllowAny,)
    renderer_classes = (JSONRenderer,)
    throttle_classes = ()  # they use the cache unguarded, so a Redis outage would be a 500
    versioning_class = None

    def perform_authentication(self, request: Request) -> None:
        """Left until something reads `request.user`: most lookups then need no session query."""

    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[JSONRenderer, str]:
        """Always JSON, so the Accept header need not be parsed."""
        return JSONRenderer(), JSONRenderer.media_type


class LookupView(HostAuthenticationMixin, PublicView):
    def look_up(self, asked: dict[str, Any], shelves: Sequence[Shelf], apart: bool = False) -> list[Answer]:
        """A page for the given products together or, if `apart`, for each of them."""
        given, excluded, viewed = (asked.get(name, []) for name in ("product", "exclude", "viewed"))
        keys = self.keys = ids.keys_of([*given, *excluded, *viewed])

        def known(some: list[str]) -> list[str]:
            return [keys[each] for each in some if each in keys]

        groups = [known([each]) for each in given] if apart else [known(given)]
        customers = [self.customer()] * len(groups) if asked.get("personal") else None
        options = {name: asked[name] for name in OPTIONS if name in asked}
        answers = look_up(
            groups,
            shelves,
            customers,
            request=self.request,
            exclude=known(excluded),
            viewed=known(viewed),
            **options,
        )
        # Anyone may name a channel, and each one in a tracking token becomes a row in the merchant's report.
        return [each._replace(channel=cache.known_channel(each.channel)) for each in answers]

    def look_up_page(self, asked: dict[str, Any]) -> tuple[Answer, str]:
        """For `PageParameters`: the page, and its name."""
        if page := asked.get("page"):
            shelves = shelves_of(page)
        else:
            page = "cart" if len(asked.get("product", ())) > 1 else "product"
            shelves = [SHELVES[name] for name in asked.get("shelf", ["also_bought"])]
            for_the_user = any(each.name in FOR_THE_USER for each in shelves) and knows_customers()
            if for_the_user and not asked.get("personal"):
                # Naming these shelves is asking for the user's own. The others stay the same for everyone.
                shelves = [each if each.is_personal else each._replace(for_everyone=True) for each in shelves]
                asked = asked | {"personal": True}
        shelves = [
            each.narrowed(asked.get("limit"), asked.get("source") if each.name == "also_bought" else None)
            for each in shelves
        ]
        return self.look_up(asked, shelves)[0], page

    def results(self, asked: dict[str, Any], answers: Sequence[Answer]) -> list[list[Result]]:
        """Of each answer's only shelf."""
        writer = Results(answers, self.request, self.keys)
        return [writer.of(each, each.shelves[0].entries, asked.get("placement")) for each in answers]

    def customer(self) -> Any:
        """Only ever the authenticated user. A guest gets everyone's answer."""
        user = self.request.user
        try:
            if not is_guest(user):
                check_customer(user)
        except (BadCustomer, ImproperlyConfigured):
            raise ValidationError({"personal": [_("This shop does not link orders to its users.")]}) from None
        return user


class SuggestionsView(LookupView):
    @schema.describe("recommendations", parameters.ListParameters, schema.SuggestionListSerializer)
    def get(self, request: Request) -> HttpResponse:
        """Suggestions for one product or for a cart of several. With no product, the bestsellers."""
        asked = parameters.read(parameters.ListParameters, request)
        [found] = self.results(asked, self.look_up(asked, [_list(asked)]))
        return _json({"results": found})


class BatchView(LookupView):
    @schema.describe("recommendations_batch", parameters.BatchParameters, schema.SuggestionBatchSerializer)
    def get(self, request: Request) -> HttpResponse:
        """A separate list of suggestions for each product, as a listing page needs."""
        asked = parameters.read(parameters.BatchParameters, request)
        lists = self.results(asked, self.look_up(asked, [_list(asked)], apart=True))
        named = zip(map(ids.canonical, asked["product"]), lists, strict=True)
        return _json({"results": [{"product": product, "results": found} for product, found in named]})


class BundleView(LookupView):
    @schema.describe("recommendations_bundle", parameters.BundleParameters, schema.BundleSerializer)
    def get(self, request: Request) -> HttpResponse:
        """The given product, and the one or two that are most often bought with it. Both may be empty."""
        asked = parameters.read(parameters.BundleParameters, request)
        [answer] = self.look_up(asked, [SHELVES["bought_together"]])
        [found] = self.results(asked, [answer])
        return _json(
            {"given": list(represent(bundle_of(answer.shelves[0]).given, request)), "results": found}
        )


class SimilarView(LookupView):
    @schema.describe("recommendations_similar", parameters.SimilarParameters, schema.SuggestionListSerializer)
    def get(self, request: Request) -> HttpResponse:
        """Alternatives to a product, the most alike first."""
        asked = parameters.read(parameters.SimilarParameters, request)
        [found] = self.results(asked, self.look_up(asked, [SHELVES["similar"].narrowed(asked["limit"])]))
        return _json({"results": found})


class ShelvesView(LookupView):
    @schema.describe("recommendations_shelves", parameters.PageParameters, schema.PageSerializer)
    def get(self, request: Request) -> HttpResponse:
        """All the shelves of a page, each under its heading. No product comes twice."""
        asked = parameters.read(parameters.PageParameters, request)
        answer, page = self.look_up_page(asked)
        writer, shelves = Results([answer], request, self.keys), []
        for filled in answer.shelves:
            placement = filled.shelf.placement(asked.get("placement") or page)
            given = list(represent(bundle_of(filled).given, request)) if filled.shelf.is_bundle else []
            for group in groups_of(filled):
                found = writer.of(answer, group.entries, placement, in_cart=page == "cart")
                shelves.append(
                    {"shelf": filled.shelf.name, "heading": group.heading, "given": given, "results": found}
                )
        return _json({"shelves": shelves})


def _list(asked: dict[str, Any]) -> Shelf:
    return SHELVES["also_bought"].narrowed(asked["limit"], asked.get("source", LIST_SOURCES))


def _json(data: Result) -> HttpResponse:
    """A `Response` would keep the data in a cycle, which brings on the garbage collector's long pauses."""
    body = orjson.dumps(data, JSONEncoder().default, JSON_OPTIONS)
    return HttpResponse(body, content_type=JSONRenderer.media_type, headers=HEADERS)
