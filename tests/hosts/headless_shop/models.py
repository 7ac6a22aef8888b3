from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.contenttypes.models import ContentType
from django.db import models

from tests.hosts.keys import seeded_uuid


class Permission(models.Model):
    codename = models.CharField(max_length=100)
    # No constraint: this app has no migrations, so its tables are made before that of content types.
    content_type = models.ForeignKey(
        ContentType, models.CASCADE, null=True, related_name="content_type", db_constraint=False
    )

    def __str__(self):
        return self.codename


class User(AbstractBaseUser):
    """With none of the permission methods of Django's users."""

    email = models.EmailField(unique=True)
    is_active = models.BooleanField(default=True)
    permissions = models.ManyToManyField(Permission)

    USERNAME_FIELD = "email"
    objects = BaseUserManager()


class Slugged(models.Model):
    slug = models.SlugField(unique=True)

    class Meta:
        abstract = True

    def __str__(self):
        return self.slug.capitalize()


class Channel(Slugged):
    pass


class Category(Slugged):
    pass


class Product(Slugged):
    """It has no address: the storefront is another program."""

    name = models.CharField(max_length=250)
    category = models.ForeignKey(Category, models.SET_NULL, null=True)
    channels = models.ManyToManyField(Channel)

    def __iter__(self):
        return iter(self.variants.all())


class Variant(Slugged):
    product = models.ForeignKey(Product, models.CASCADE, related_name="variants")


class Order(models.Model):
    id = models.UUIDField(primary_key=True, default=seeded_uuid)
    created_at = models.DateTimeField(auto_now_add=True)
    user = models.ForeignKey(User, models.SET_NULL, null=True)
    channel = models.ForeignKey(Channel, models.PROTECT)

    def __str__(self):
        return str(self.pk)


class OrderLine(models.Model):
    id = models.UUIDField(primary_key=True, default=seeded_uuid)
    order = models.ForeignKey(Order, models.CASCADE)
    variant = models.ForeignKey(Variant, models.SET_NULL, null=True)

    def __str__(self):
        return str(self.pk)
