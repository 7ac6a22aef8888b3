"""Suggestions for anyone."""

from typing import Any

import orjson
from django.apps import apps
from django.conf import settings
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
from recommendations.api.products import represent
from recommendations.api.results import Result, results
from recommendations.host.history import BadCustomer, check_customer, is_guest
from recommendations.host.keys import key_field
from recommendations.serving.lookups import Answer, look_up
from recommendations.serving.records import ALL_SOURCES

# What may be shown can depend on the user and changes with the stock, so no cache may answer unasked.
HEADERS = {"Cache-Control": "private, no-cache", "Vary": "Cookie, Authorization"}
JSON_OPTIONS = orjson.OPT_NON_STR_KEYS | orjson.OPT_PASSTHROUGH_DATETIME  # as REST framework writes them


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


class LookupView(PublicView):
    def look_up(
        self, kind: type[parameters.Parameters], apart: bool = False, **fixed: Any
    ) -> list[tuple[Answer, list[Result]]]:
        """For the given products together or, if `apart`, for each of them."""
        options = parameters.read(kind, self.request)
        placement, keys = options.pop("placement", None), options.pop("product", [])
        groups = keys if apart else [keys]
        customers = [self.customer()] * len(groups) if options.pop("personal", False) else None
        sources = options.pop("source", ALL_SOURCES)
        answers = look_up(groups, customers, request=self.request, sources=sources, **options, **fixed)
        return list(zip(answers, results(answers, self.request, placement), strict=True))

    def customer(self) -> Any:
        """Only ever the authenticated user. A guest gets everyone's answer."""
        has_own_guest = "UNAUTHENTICATED_USER" in getattr(settings, "REST_FRAMEWORK", {})
        if not has_own_guest and not apps.is_installed("django.contrib.auth"):
            return None  # REST framework would fail to import its anonymous user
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
        [(_answer, found)] = self.look_up(parameters.ListParameters)
        return _json({"results": found})


class BatchView(LookupView):
    @schema.describe("recommendations_batch", parameters.BatchParameters, schema.SuggestionBatchSerializer)
    def get(self, request: Request) -> HttpResponse:
        """A separate list of suggestions for each product, as a listing page needs."""
        lists = [
            {"product": key_field().to_python(*answer.given.values()), "results": found}
            for answer, found in self.look_up(parameters.BatchParameters, apart=True)
        ]
        return _json({"results": lists})


class BundleView(LookupView):
    @schema.describe("recommendations_bundle", parameters.BundleParameters, schema.BundleSerializer)
    def get(self, request: Request) -> HttpResponse:
        """The given product, and the one or two that are most often bought with it. Both may be empty."""
        [(answer, found)] = self.look_up(parameters.BundleParameters, limit=0, bundle=True)
        return _json({"given": list(represent(answer.bundle().given, request)), "results": found})


def _json(data: Result) -> HttpResponse:
    """A `Response` would keep the data in a cycle, which brings on the garbage collector's long pauses."""
    body = orjson.dumps(data, JSONEncoder().default, JSON_OPTIONS)
    return HttpResponse(body, content_type=JSONRenderer.media_type, headers=HEADERS)
