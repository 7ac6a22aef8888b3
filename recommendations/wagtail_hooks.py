"""Wagtail finds this module by its name. Nothing else imports it."""

from django.http import HttpRequest
from wagtail import hooks

from recommendations.host import visitors


def remember_request(request: HttpRequest, is_cacheable: bool) -> None:
    """wagtail-cache is about to remove our cookies from the request, so every page would get a new group."""
    visitors.remember(request)


hooks.register("is_request_cacheable", remember_request)
