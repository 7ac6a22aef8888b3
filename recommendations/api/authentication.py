"""The host's authentication classes, also in a shop without django.contrib.auth."""

from typing import Any

from django.apps import apps
from django.conf import settings
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.views import APIView


class GuestAuthentication(BaseAuthentication):
    """Comes last. Without django.contrib.auth, REST framework would fail to import its anonymous user."""

    def authenticate(self, request: Request) -> tuple[None, None]:
        return None, None


class HostAuthenticationMixin(APIView):
    def get_authenticators(self) -> list[Any]:
        has_own_guest = "UNAUTHENTICATED_USER" in getattr(settings, "REST_FRAMEWORK", {})
        has_guest = has_own_guest or apps.is_installed("django.contrib.auth")
        return [*super().get_authenticators(), *([] if has_guest else [GuestAuthentication()])]
