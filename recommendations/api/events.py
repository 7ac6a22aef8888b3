"""Where browsers and apps report the suggestions that were seen and clicked."""

from typing import Any

from django.core.signing import BadSignature
from django.db import transaction
from django.utils.decorators import method_decorator
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.api.public import PublicView
from recommendations.api.schema import extend_schema
from recommendations.host.settings import config
from recommendations.tracking.clicks import record_events
from recommendations.tracking.tokens import read_token

MAX_TOKENS = 200
MAX_BYTES = 200_000
MAX_BRACKETS = 10


class TokenField(serializers.CharField):
    def run_validation(self, data: Any = serializers.empty) -> Any:
        try:
            return read_token(super().run_validation(data))
        except BadSignature:
            raise serializers.ValidationError(_("Not a token of this shop, or an expired one.")) from None


class EventsSerializer(serializers.Serializer[Any]):
    impressions = serializers.ListField(child=TokenField(), max_length=MAX_TOKENS, default=list)
    clicks = serializers.ListField(child=TokenField(), max_length=MAX_TOKENS, default=list)

    def validate(self, attrs: Any) -> Any:
        """A misspelt key would otherwise lose its events without a word."""
        if unknown := self.initial_data.keys() - self.fields.keys():
            message = _('Unknown key. Send "impressions", "clicks" or both.')
            raise serializers.ValidationError({key[:50]: [message] for key in sorted(unknown)})
        return attrs


def _is_too_large(request: Request) -> bool:
    """Without parsing. No token holds a comma or a bracket, so those count the values and their depth."""
    declared = str(request.META.get("CONTENT_LENGTH"))
    if declared.isdecimal() and float(declared) > MAX_BYTES:
        return True
    body = request.body
    brackets = body.count(b"[") + body.count(b"{")
    return len(body) > MAX_BYTES or body.count(b",") >= 2 * MAX_TOKENS or brackets > MAX_BRACKETS


class EventsParser(JSONParser):
    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        """Always as UTF-8: in another charset, commas and brackets could pass uncounted."""
        return super().parse(stream, media_type, {"encoding": "utf-8"})


# A total's row is then locked for one statement.
@method_decorator(transaction.non_atomic_requests, name="dispatch")
class EventsView(PublicView):
    authentication_classes = ()  # the tokens are the credentials, so there is no CSRF check either
    parser_classes = (EventsParser,)

    @extend_schema(
        operation_id="recommendations_events",
        request=EventsSerializer,
        responses={204: None, 400: OpenApiResponse({"type": "object"}, "Nothing was counted.")},
    )
    def post(self, request: Request) -> Response:
        """Count the suggestions whose tokens are given. Answers 404 unless the TRACK setting is on."""
        if not config().track:
            raise NotFound
        if _is_too_large(request):
            message = _("The request is too large. Send two flat lists of at most %(most)s tokens each.")
            raise serializers.ValidationError({"detail": message % {"most": MAX_TOKENS}})
        events = EventsSerializer(data=request.data)
        events.is_valid(raise_exception=True)
        response = Response(status=204)
        record_events(request, response, **events.validated_data)
        return response
