"""The public endpoints' query parameters. They also describe themselves in the OpenAPI schema."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from django.core.exceptions import ValidationError
from django.core.signals import setting_changed
from django.db.models import Q
from django.dispatch import receiver
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers
from rest_framework.fields import SkipField
from rest_framework.request import Request

from mining.ranking.sources import Source
from recommendations.host import channels, filters, ids
from recommendations.host.keys import BadProduct
from recommendations.host.settings import config
from recommendations.models.fields import KEY_LENGTH
from recommendations.serving.shelves import LIST_SOURCES, SHELVES, page_names

DEFAULT_LIMIT = 10
MAX_LIMIT = 50
MAX_OFFSET = 500
MAX_PRODUCTS = 100
# A closed list: anyone may ask for tokens, and each placement is a row in the merchant's report.
PLACEMENTS = (
    *("product", "cart", "listing", "email", "home", "bundle"),
    *(name for name in SHELVES if name not in ("also_bought", "bought_together")),
)

Fields = dict[str, serializers.Field[Any, Any, Any, Any]]


class FlatErrorList(serializers.ListField):
    """A bad entry's messages come in a plain list, like any other field's, and not under its position."""

    def run_child_validation(self, data: Any) -> list[Any]:
        return [self.child.run_validation(entry) for entry in data]


class Repeated(FlatErrorList):
    """A parameter that may be given several times."""

    def __init__(
        self, read: Callable[[list[str]], Any], choices: list[str] | None = None, **options: Any
    ) -> None:
        child = serializers.ChoiceField(choices) if choices else serializers.CharField(trim_whitespace=False)
        options.setdefault("required", False)
        super().__init__(child=child, max_length=MAX_PRODUCTS, **options)
        self.read = read

    def run_validation(self, data: Any = serializers.empty) -> Any:
        try:
            return self.read(super().run_validation(data))
        except BadProduct as error:
            raise serializers.ValidationError(str(error)) from None


class Count(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        message = _("Give a whole number from 1 to 50.")
        messages = dict.fromkeys(["invalid", "min_value", "max_value", "max_string_length"], message)
        super().__init__(min_value=1, max_value=MAX_LIMIT, error_messages=messages, **options)

    def get_value(self, dictionary: Any) -> Any:
        return dictionary.get(self.field_name, serializers.empty)  # so that an empty value is refused


class Channel(serializers.CharField):
    """The host's AVAILABLE_PRODUCTS may filter by it, which would raise for text of the wrong type."""

    def to_internal_value(self, data: Any) -> str:
        if key := channels.key_from_text(super().to_internal_value(data)):
            return key
        raise serializers.ValidationError(gettext("The shop has no such channel."))


def _ids(given: list[str]) -> list[str]:
    """Each product once. This only checks the ids: finding their keys may take a query."""
    return list({ids.value_in(each): each for each in given}.values())


def _one_id(given: list[str]) -> list[str]:
    if len(found := _ids(given)) > 1:
        raise serializers.ValidationError(gettext("Give only one product."))
    return found


def _offset() -> serializers.IntegerField:
    help_text = "How many of the list's first products to skip."
    return serializers.IntegerField(required=False, min_value=0, max_value=MAX_OFFSET, help_text=help_text)


def _products(help_text: str = "A product's id. Repeat it for several.", **options: Any) -> Repeated:
    return Repeated(_ids, help_text=help_text, **options)


def _categories(given: list[str]) -> list[Any]:
    return [filters.value_for(str(config().category_field), each) for each in given]


def _flag(help_text: str) -> serializers.BooleanField:
    return serializers.BooleanField(required=False, allow_null=True, help_text=help_text)


class Parameters(serializers.Serializer[Any]):
    """Those of every endpoint. The host's FILTERS come out together, as `where`."""

    exclude = _products("A product to leave out. Repeat it for several.")
    channel = Channel(
        required=False, max_length=KEY_LENGTH, help_text="The sales channel: a value of CHANNEL_FIELD."
    )
    placement = serializers.ChoiceField(PLACEMENTS, required=False, help_text="Adds tracking tokens.")

    def get_fields(self) -> Fields:
        settings = config()
        fields = super().get_fields()
        if settings.category_field:
            fields["category"] = Repeated(
                _categories, help_text="Only this category and those below it. Repeat it for any of several."
            )
            fields["other_categories"] = _flag("Nothing from the given products' own categories.")
            fields["per_category"] = Count(required=False, help_text="The most from any one category.")
        for name, lookup in settings.filters.items():
            only = "Only products that match. Repeat it for any of several values."
            fields[name] = Repeated(partial(filters.condition, lookup), help_text=only)
        return fields

    def to_internal_value(self, data: QueryDict) -> Any:
        if unknown := data.keys() - self.fields.keys() - {"format"}:
            message = gettext("Unknown parameter. There are: %(names)s.") % {
                "names": ", ".join(sorted(self.fields))
            }
            raise serializers.ValidationError({name[:100]: [message] for name in sorted(unknown)[:10]})
        values = self._validated(data)
        conditions = [each for each in values.values() if isinstance(each, Q)]
        values = {name: each for name, each in values.items() if each is not None and not isinstance(each, Q)}
        return values | {"where": Q(*conditions)} if conditions else values

    def _validated(self, data: QueryDict) -> dict[str, Any]:
        """A request gives few of the many parameters, and skipping the others saves a tenth of a lookup."""
        values: dict[str, Any] = {}
        errors: dict[str, Any] = {}
        for name, field in self.fields.items():
            if name in data or field.required or field.default is not serializers.empty:
                try:
                    values[name] = field.run_validation(field.get_value(data))
                except SkipField:
                    pass
                except serializers.ValidationError as error:
                    errors[name] = error.detail
                except ValidationError as error:  # Django's own, from a field of the host's model
                    errors[name] = error.messages
        if errors:
            raise serializers.ValidationError(errors)
        return values


class BundleParameters(Parameters):
    product = _products(required=True, allow_empty=False)


class ShopperParameters(Parameters):
    product = _products()
    personal = _flag("Use the orders of the authenticated user.")
    viewed = _products("A product that the shopper has viewed. Repeat it for several, the latest first.")
    variety = _flag("False allows a run of similarly named products.")


class ListParameters(ShopperParameters):
    limit = Count(default=DEFAULT_LIMIT)
    offset = _offset()
    source = Repeated(  # type: ignore[assignment]
        frozenset,
        [each.value for each in Source if each in LIST_SOURCES],
        help_text="Only these sources. Repeat it for several.",
    )


class SimilarParameters(Parameters):
    product = Repeated(_one_id, required=True, allow_empty=False, help_text="The product's id.")
    limit = Count(default=DEFAULT_LIMIT)
    offset = _offset()


class PageParameters(ShopperParameters):
    """Either a page of PAGES, or the shelves to make one of."""

    shelf = Repeated(
        lambda names: list(dict.fromkeys(names)),
        list(SHELVES),
        help_text="In place of a page: a shelf. Repeat it for several, in order.",
    )
    limit = Count(required=False, help_text="The length of each shelf.")

    def get_fields(self) -> Fields:
        page = serializers.ChoiceField(page_names(), required=False, help_text="A page of the setting PAGES.")
        return super().get_fields() | {"page": page}

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if "page" in values and "shelf" in values:
            raise serializers.ValidationError({"shelf": [gettext("Give a page or shelves, not both.")]})
        return values


class BatchParameters(ListParameters):
    product = _products(required=True, allow_empty=False)


def read(kind: type[Parameters], request: Request) -> dict[str, Any]:
    """Raises a `ValidationError` that names each bad parameter."""
    return dict(_serializer(kind).run_validation(request.query_params))


@cache
def _serializer(kind: type[Parameters]) -> Parameters:
    """One for all requests: validating keeps no state, and building its fields is slow."""
    return kind()


@receiver(setting_changed)
def _forget(**kwargs: Any) -> None:
    _serializer.cache_clear()
