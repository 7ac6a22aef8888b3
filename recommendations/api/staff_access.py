"""What the staff endpoints share: who may call them, how they page, and what they refuse."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiResponse
from rest_framework import exceptions, serializers
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import JSONParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from recommendations.api.authentication import HostAuthenticationMixin
from recommendations.api.schema import BAD_REQUEST
from recommendations.host import catalogue, ids, staff
from recommendations.host.keys import BadProduct
from recommendations.runs.rule_filter import ProductField

REFUSED = {400: BAD_REQUEST, 403: OpenApiResponse(description="The user lacks the permission.")}


class StrictFilters(filters.DjangoFilterBackend):
    """A mistyped filter is refused, since ignoring it would answer with everything."""

    def filter_queryset(self, request: Any, queryset: Any, view: Any) -> Any:
        known = [*view.filterset_class.base_filters, "page", "page_size", "format"]
        if unknown := [name for name in request.query_params if name not in known]:
            refusal = _("There is no such parameter. These exist: %(names)s.") % {"names": ", ".join(known)}
            raise serializers.ValidationError({name: [refusal] for name in unknown})
        return super().filter_queryset(request, queryset, view)


class StrictSerializer(serializers.Serializer[Any]):
    """A mistyped field is refused, since ignoring it could turn a decision for a week into one for ever."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := sorted(data.keys() - self.fields.keys())):
            refusal = _("There is no such field. These exist: %(names)s.") % {"names": ", ".join(self.fields)}
            raise serializers.ValidationError({name[:100]: [refusal] for name in unknown[:10]})
        return super().to_internal_value(data)


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


class StaffView(HostAuthenticationMixin, GenericAPIView[Any]):
    """For staff who may view the model that `model_name` names."""

    parser_classes = (JSONParser,)
    renderer_classes = (JSONRenderer,)
    pagination_class: Any = Pages
    filter_backends: Any = (StrictFilters,)
    permission_classes = ()  # the host's defaults must not apply: `check_permissions` decides
    throttle_classes = ()
    versioning_class = None
    model_name: str

    def may(self, codename: str) -> bool:
        return staff.may(self.request.user, f"recommendations.{codename}")

    def is_allowed(self) -> bool:
        return self.may(f"view_{self.model_name}") or self.may(f"change_{self.model_name}")

    def check_permissions(self, request: Request) -> None:
        if not self.is_allowed():
            self.permission_denied(request)

    def username(self) -> str:
        user = self.request.user
        return str(user.get_username() if hasattr(user, "get_username") else user)

    def permission_denied(self, request: Request, message: str | None = None, code: str | None = None) -> Any:
        is_guest = not getattr(request.user, "is_authenticated", request.user is not None)
        raise exceptions.NotAuthenticated if is_guest else exceptions.PermissionDenied

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        response["Cache-Control"] = "private, no-store"
        return super().finalize_response(request, response, *args, **kwargs)


def key_of_id(given: str) -> str:
    """Raises `BadProduct` unless the shop has this product."""
    keys = ids.keys_of([given])
    if not catalogue.products(keys.values()):
        raise BadProduct(_("No product has the id %(id)r.") % {"id": given[:40]})
    return keys[given]


class ProductIdField(ProductField):
    """Cleans a product's id to its key. A deleted product can still be named by its primary key."""

    def key_of(self, value: str) -> str:
        return ids.keys_of([value]).get(value) or key_of_id(value)


class ProductIdFilter(filters.CharFilter):
    field_class = ProductIdField
