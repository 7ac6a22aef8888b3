"""The public endpoints' OpenAPI description. These serializers describe answers; they do not build them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from django.db.models import IntegerField, UUIDField
from drf_spectacular import utils
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers
from rest_framework.settings import api_settings

from mining.ranking.sources import Source
from recommendations.api.parameters import Fields, Parameters
from recommendations.host.ids import id_field
from recommendations.host.settings import config

View = TypeVar("View", bound=Callable[..., Any])


def product_id() -> serializers.Field[Any, Any, Any, Any]:
    column = None if config().id_converter else id_field()
    if isinstance(column, IntegerField):
        return serializers.IntegerField()
    return serializers.UUIDField() if isinstance(column, UUIDField) else serializers.CharField()


class SuggestedProductSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> Fields:
        return {
            "id": product_id(),
            "name": serializers.CharField(),
            "url": serializers.CharField(allow_null=True),
        }


class SuggestionSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> Fields:
        return {
            "product": (config().serializer or SuggestedProductSerializer)(),
            "source": serializers.ChoiceField([source.value for source in Source]),
            "because": serializers.ListField(child=product_id()),
            "reason": serializers.CharField(),
            **{name: serializers.FloatField(allow_null=True) for name in ("score", "confidence", "lift")},
            "token": serializers.CharField(required=False),
        }


class SuggestionListSerializer(serializers.Serializer[Any]):
    results = SuggestionSerializer(many=True)


class ProductSuggestionsSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> Fields:
        return {"product": product_id(), "results": SuggestionSerializer(many=True)}


class SuggestionBatchSerializer(serializers.Serializer[Any]):
    results = ProductSuggestionsSerializer(many=True)


class BundleSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> Fields:
        product = config().serializer or SuggestedProductSerializer
        return {"given": product(many=True), "results": SuggestionSerializer(many=True)}


class ShelfSerializer(serializers.Serializer[Any]):
    def get_fields(self) -> Fields:
        product = config().serializer or SuggestedProductSerializer
        return {
            "shelf": serializers.CharField(),
            "heading": serializers.CharField(),
            "given": product(many=True),
            "results": SuggestionSerializer(many=True),
        }


class PageSerializer(serializers.Serializer[Any]):
    shelves = ShelfSerializer(many=True)


BAD_REQUEST = OpenApiResponse(
    {
        "type": "object",
        "properties": {"detail": {"description": "Why the body could not be read, if it is not JSON."}},
        "additionalProperties": {"type": "array", "items": {"type": "string"}},
    },
    "Messages under the name of each bad parameter.",
)


def extend_schema(**details: Any) -> Callable[[View], View]:
    """drf-spectacular's, if the host uses it. It cannot extend another DEFAULT_SCHEMA_CLASS."""
    with suppress(ImportError):
        if issubclass(api_settings.DEFAULT_SCHEMA_CLASS or object, AutoSchema):
            return utils.extend_schema(**details)
    return lambda view: view


def describe(name: str, query: type[Parameters], answer: type[Any]) -> Callable[[View], View]:
    return extend_schema(operation_id=name, parameters=[query], responses={200: answer, 400: BAD_REQUEST})
