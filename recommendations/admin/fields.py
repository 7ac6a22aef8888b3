"""Form fields that name products and rules by their keys. Products are chosen by searching for them."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteMixin
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Model
from django.http import HttpRequest, JsonResponse
from django.utils.translation import gettext as _

from recommendations.admin.base import address, require
from recommendations.admin.wording import Names
from recommendations.host import catalogue, search, variants
from recommendations.host.keys import BadProduct, key_field, key_in
from recommendations.models import Decision, RuleKey
from recommendations.models.fields import split_keys

PAGE = 20
LONGEST_SEARCH = 200
MOST_CHOSEN = 100


class RuleKeyField(forms.CharField):
    """Cleans the text of a `RuleKey`, between products or between categories."""

    widget = forms.HiddenInput

    def __init__(self, categories: bool = False, **options: Any) -> None:
        super().__init__(strip=False, max_length=30_000, **options)
        self.categories = categories

    def clean(self, value: Any) -> RuleKey | None:
        if not (text := super().clean(value)):
            return None
        column: Any = Decision._meta.get_field("consequent") if self.categories else key_field()
        keys: list[Any] = [key_in(column, key) for key in split_keys(text)]
        if not keys or not all(keys):
            raise ValidationError(_("The link names no rule."))
        return RuleKey(tuple(sorted(set(keys[:-1]))), keys[-1])


class ProductsField(forms.Field):
    """Cleans to a tuple of keys. A variant stands for its parent, as it does on the shop's pages.

    For a decision, `whole` refuses a variant, and any product that is neither in the catalogue nor `kept`.
    """

    def __init__(
        self, several: bool = False, whole: bool = False, kept: Collection[str] = (), **options: Any
    ) -> None:
        super().__init__(**options)
        self.several, self.whole, self.kept = several, whole, kept

    def to_python(self, value: Any) -> tuple[str, ...]:
        given = value or ()
        if len(given) > (most := MOST_CHOSEN if self.several else 1):
            raise ValidationError(_("Choose no more than %(most)s.") % {"most": most})
        try:
            keys = tuple(
                dict.fromkeys(map(variants.whole, given) if self.whole else catalogue.rolled_up(given))
            )
        except variants.IsVariant as error:
            raise ValidationError(str(error)) from error
        except BadProduct as error:
            raise ValidationError(_("Choose a product from the list.")) from error
        if self.whole and set(keys) - {*self.kept, *catalogue.products(keys)}:
            raise ValidationError(_("That product is not in the catalogue."))
        return keys

    def has_changed(self, initial: Any, data: Any) -> bool:
        return set(initial or ()) != set(data)


class ProductSelect(AutocompleteMixin, forms.Select):
    """The admin's own autocomplete, over keys instead of a foreign key."""

    def __init__(self, site: admin.AdminSite, field: ProductsField) -> None:
        super().__init__(key_field(), site, {"data-width": "100%"})
        self.allow_multiple_selected, self.is_required = field.several, field.required

    def get_url(self) -> str:
        return address(self.admin_site, "rule_products")

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return [value for value in data.getlist(name) if value]

    def optgroups(self, name: str, value: Any, attrs: Any = None) -> Any:
        keys = catalogue.rolled_up(text for text in value[:MOST_CHOSEN] if key_in(key_field(), text))
        names = Names.of(keys)
        options = [self.create_option(name, key, names[key], True, place) for place, key in enumerate(keys)]
        return [(None, options, 0)]


def search_on(site: admin.AdminSite, form: forms.BaseForm) -> None:
    """Let the form's `ProductsField`s search through this site."""
    for field in form.fields.values():
        if isinstance(field, ProductsField):
            field.widget = ProductSelect(site, field)


def autocomplete(site: admin.AdminSite, request: HttpRequest) -> JsonResponse:
    """One page of matches, in the form that the admin's select2 reads."""
    require(request.user.has_module_perms("recommendations"))
    words = request.GET.get("term", "").replace("\0", "")[:LONGEST_SEARCH]
    page = Paginator(search.closest_first(site, request, words), PAGE).get_page(request.GET.get("page"))
    short = search.short_fields(site, request)
    results = [{"id": str(product.pk), "text": _with_code(product, short)} for product in page]
    return JsonResponse({"results": results, "pagination": {"more": page.has_next()}})


def _with_code(product: Model, fields: list[str]) -> str:
    """The name and a code such as the SKU, since catalogues repeat names."""
    name = str(product)
    values = (str(getattr(product, field) or "") for field in fields)
    code = next((value for value in values if value not in name and len(value) <= 20), "")
    return f"{name} ({code})" if code else name
