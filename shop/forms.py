"""What the storefront accepts from a browser."""

from django import forms
from django.db.models import BigIntegerField

from shop.cart import MAX_PRODUCTS, MAX_QUANTITY

SORTS = {"name": "A to Z", "price": "Lowest price", "-price": "Highest price"}


class BrowseForm(forms.Form):
    q = forms.CharField(required=False, max_length=100)
    category = forms.CharField(required=False, strip=False)
    sort = forms.ChoiceField(required=False, choices=list(SORTS.items()))


class ProductIdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: list[str] | None) -> list[int]:
        one_id = forms.IntegerField(min_value=1, max_value=BigIntegerField.MAX_BIGINT)
        if len(value or []) > MAX_PRODUCTS:
            raise forms.ValidationError(f"At most {MAX_PRODUCTS} products at once.")
        return list(dict.fromkeys(one_id.clean(each) for each in value or []))


class AddForm(forms.Form):
    product = ProductIdsField()
    quantity = forms.IntegerField(required=False, min_value=1, max_value=MAX_QUANTITY)


class QuantityForm(forms.Form):
    quantity = forms.IntegerField(min_value=0, max_value=MAX_QUANTITY)
