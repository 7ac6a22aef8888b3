from django.db import models

from tests.hosts.keys import seeded_uuid


class Keyed(models.Model):
    id = models.UUIDField(primary_key=True, default=seeded_uuid)

    class Meta:
        abstract = True

    def __str__(self):
        return str(self.pk)


class Category(Keyed):
    parent = models.ForeignKey("self", models.SET_NULL, null=True)


class Product(Keyed):
    title = models.CharField(max_length=100)
    category = models.ForeignKey(Category, models.SET_NULL, null=True)

    def __str__(self):
        return self.title


class Book(Product):
    pages = models.IntegerField()


class ShopWindow(Product):
    class Meta:
        proxy = True


class Variant(Keyed):
    product = models.ForeignKey(Product, models.CASCADE, related_name="variants")
    stock = models.IntegerField(default=5)


class Order(Keyed):
    day = models.DateField()
    account = models.UUIDField(null=True)
    cancelled = models.BooleanField(default=False)


class Line(Keyed):
    order = models.ForeignKey(Order, models.CASCADE)
    variant = models.ForeignKey(Variant, models.SET_NULL, null=True)

    class Meta:
        ordering = ["variant__stock"]


class CartLine(Keyed):
    variant = models.ForeignKey(Variant, models.CASCADE)


def in_stock(request):
    """A product comes once for each of its variants in stock: hosts forget `distinct()`."""
    return Product.objects.filter(variants__stock__gt=0)
