"""Countries, products and orders. A customer is one of Django's users."""

import secrets
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from shop.words import WordsField


class Country(models.Model):
    """The shop's sales channels. A shop that sells in one country needs none."""

    code = models.SlugField(primary_key=True, max_length=8, help_text="Such as GB.")
    name = models.CharField(max_length=255)
    position = models.PositiveSmallIntegerField(
        default=0, help_text="New visitors start in the first country."
    )

    class Meta:
        ordering = ["position", "name"]
        verbose_name_plural = "countries"

    def __str__(self) -> str:
        return self.name


class Product(models.Model):
    sku = models.CharField("SKU", max_length=255, unique=True)
    name = models.CharField(max_length=255, db_index=True)
    # Many order files carry neither prices nor stock, and their products must still be buyable.
    price = models.DecimalField(
        max_digits=12, decimal_places=2, default=Decimal("1.00"), validators=[MinValueValidator(0)]
    )
    cost = models.DecimalField(
        max_digits=12, decimal_places=2, null=True, blank=True, help_text="What the shop pays for one."
    )
    stock = models.PositiveIntegerField(default=1000)
    category = models.CharField(max_length=255, blank=True, default="")
    emoji = models.CharField(
        max_length=16, blank=True, default="", help_text="The picture. If empty, it is chosen from the name."
    )
    active = models.BooleanField(default=True, help_text="Only active products appear in the shop.")
    not_sold_in = models.ManyToManyField(Country, blank=True, related_name="withheld_products")
    name_words = WordsField(source="name", db_default="", editable=False)
    category_words = WordsField(source="category", db_default="", editable=False)

    class Meta:
        indexes = [models.Index(fields=["category", "name"], name="shop_product_shelf")]

    def __str__(self) -> str:
        return self.name

    def save(self, **options: Any) -> None:
        if edited := options.get("update_fields"):
            words = [f"{name}_words" for name in edited if name in ("name", "category")]
            options["update_fields"] = [*edited, *words]
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("shop:product", args=[self.pk])


def new_reference() -> str:
    return secrets.token_hex(6).upper()


class Order(models.Model):
    class Status(models.TextChoices):
        PLACED = "placed"
        CANCELLED = "cancelled"
        REFUNDED = "refunded"

    reference = models.CharField(max_length=255, unique=True, default=new_reference)
    placed_at = models.DateTimeField(default=timezone.now, db_index=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.PLACED)
    customer = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        db_index=False,  # the index below serves
        related_name="orders",
        help_text="Empty for a guest.",
    )
    country = models.ForeignKey(Country, models.PROTECT, null=True, blank=True, db_index=False)

    class Meta:
        indexes = [models.Index(fields=["customer", "placed_at"], name="shop_order_history")]

    def __str__(self) -> str:
        return self.reference


class OrderLine(models.Model):
    order = models.ForeignKey(Order, models.CASCADE, related_name="lines")
    product = models.ForeignKey(Product, models.SET_NULL, null=True, blank=True, related_name="lines")
    quantity = models.PositiveIntegerField(default=1)
    unit_price = models.DecimalField(max_digits=12, decimal_places=2, default=Decimal("0.00"))

    def __str__(self) -> str:
        return f"{self.quantity} × {self.product or 'deleted product'}"

    @property
    def total(self) -> Decimal:
        return self.quantity * self.unit_price
