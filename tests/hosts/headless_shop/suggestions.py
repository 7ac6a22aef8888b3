"""What this shop's developer writes."""

from base64 import b64decode, b64encode

from django.core import signing
from rest_framework.authentication import BaseAuthentication

from tests.hosts.headless_shop.models import Product, User


def available(request, channel=None):
    return Product.objects.filter(channels__slug=channel or "uk")


class GlobalId:
    def to_url(self, value):
        return b64encode(f"Product:{value}".encode()).decode()

    def to_python(self, value):
        kind, _, key = b64decode(value, validate=True).decode().partition(":")
        if kind != "Product":
            raise ValueError
        return key


def staff_permission(user, permission):
    held = set(user.permissions.values_list("codename", flat=True))
    return "manage_products" in held or ("read_reports" in held and ".view_" in permission)


class Tokens(BaseAuthentication):
    def authenticate(self, request):
        if token := request.headers.get("Authorization"):
            return User.objects.get(email=signing.loads(token.removeprefix("Bearer "))), None
        return None
