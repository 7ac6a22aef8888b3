"""Countries, products and orders in the admin."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Field, Model, QuerySet
from django.forms import BoundField, ModelForm
from django.http import HttpRequest

from recommendations.admin.deleting import DeleteManyMixin
from shop.models import Country, Order, OrderLine, Product

admin.site.site_header = admin.site.site_title = "Corner Shop"


class ShopAdmin(DeleteManyMixin):
    """Saves only what was edited, so that a page left open undoes nothing that has happened since."""

    list_max_show_all = 100  # a longer editable list would send more fields than Django accepts
    show_full_result_count = False

    def formfield_for_dbfield(self, db_field: "Field[Any, Any]", request: HttpRequest, **kwargs: Any) -> Any:
        # The form then sends back what it showed, and `changed_data` compares with that.
        return super().formfield_for_dbfield(db_field, request, show_hidden_initial=True, **kwargs)

    def save_model(self, request: HttpRequest, obj: Model, form: "ModelForm[Any]", change: bool) -> None:
        columns = [name for name in form.changed_data if not obj._meta.get_field(name).many_to_many]
        obj.save(update_fields=columns if change else None)


@admin.register(Country)
class CountryAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["name", "code", "position"]


@admin.register(Product)
class ProductAdmin(ShopAdmin):
    list_display = ["name", "sku", "category", "price", "cost", "stock", "active"]
    list_editable = ["price", "stock", "active"]
    list_filter = ["active", "category"]
    ordering = ["name"]
    search_fields = ["name", "sku"]

    def save_model(self, request: HttpRequest, obj: Any, form: "ModelForm[Any]", change: bool) -> None:
        """What has sold since the page was opened comes off a new figure for the stock too."""
        if change and "stock" in form.changed_data:
            current = Product.objects.select_for_update().get(pk=obj.pk).stock
            if (sold := _shown(form["stock"]) - current) > 0:
                obj.stock = max(obj.stock - sold, 0)
                notice = f"{sold} of {obj} sold while the page was open, so its stock is now {obj.stock}."
                self.message_user(request, notice, messages.WARNING)
        super().save_model(request, obj, form, change)


def _shown(number: BoundField) -> int:
    try:
        return number.field.to_python(number.form.data.get(number.html_initial_name)) or 0
    except ValidationError:
        return 0


class OrderLineInline(admin.TabularInline):  # type: ignore[type-arg]
    model = OrderLine
    readonly_fields = ["product", "quantity", "unit_price"]
    can_delete = False
    max_num = 0

    def get_queryset(self, request: HttpRequest) -> QuerySet[OrderLine]:
        return super().get_queryset(request).select_related("product")


@admin.register(Order)
class OrderAdmin(ShopAdmin):
    inlines = [OrderLineInline]
    list_display = ["reference", "placed_at", "customer", "country", "status"]
    list_filter = ["status", "country"]
    list_select_related = ["customer", "country"]
    ordering = ["-placed_at"]
    raw_id_fields = ["customer"]
    search_fields = ["reference", "=customer__username"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Count the lines: listing them, as Django does, takes a query for each."""
        orders = objs if isinstance(objs, QuerySet) else [order.pk for order in objs]
        counts = {"orders": len(objs), "order lines": OrderLine.objects.filter(order__in=orders).count()}
        return [f"Order: {order}" for order in objs], counts, set(), []


admin.site.unregister(User)


@admin.register(User)
class CustomerAdmin(DeleteManyMixin, UserAdmin):  # type: ignore[type-arg]
    """There is a user for each synthetic or imported customer, so there may be thousands to delete."""
