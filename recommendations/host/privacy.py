"""Keep an answer that depends on the visitor out of shared caches."""

from django.http import HttpRequest

from recommendations.host.undocumented import django_request, skip_page_cache


def keep_private(request: HttpRequest | None) -> None:
    """The response depends on who asked, so no shared cache may store it."""
    if request is not None:
        for each in (request, django_request(request)):
            vars(each)["alsobought_private"] = True
            skip_page_cache(each)


def is_private(request: HttpRequest) -> bool:
    return hasattr(request, "alsobought_private")
