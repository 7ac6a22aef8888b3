"""The addresses of the app's endpoints, wherever the host has mounted them."""

from django.urls import NoReverseMatch, reverse
from rest_framework.settings import api_settings
from rest_framework.versioning import NamespaceVersioning


def api_address(name: str, **arguments: str) -> str:
    """Under REST framework's URL or namespace versioning, it is the address in the host's default version."""
    try:
        return reverse(f"recommendations:{name}", kwargs=arguments)
    except NoReverseMatch:
        scheme = api_settings.DEFAULT_VERSIONING_CLASS
        if scheme is None:
            raise
    version = api_settings.DEFAULT_VERSION or next(iter(api_settings.ALLOWED_VERSIONS or ()), "v1")
    if issubclass(scheme, NamespaceVersioning):
        return reverse(f"{version}:recommendations:{name}", kwargs=arguments)
    return reverse(f"recommendations:{name}", kwargs={api_settings.VERSION_PARAM: version, **arguments})
