"""Who is asking, and what we may remember about them."""

from datetime import timedelta
from functools import lru_cache
from typing import Any

from crawleruseragents import CRAWLER_USER_AGENTS_DATA, matching_crawlers
from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from recommendations.host.settings import config
from recommendations.host.undocumented import django_request

# Apps, storefront servers and shopping agents use these on a shopper's behalf.
HTTP_LIBRARY, AUTOMATED_BROWSER = "http-library", "browser-automation"


@lru_cache(maxsize=2000)
def _kinds(agent: str) -> frozenset[str]:
    return frozenset(tag for row in matching_crawlers(agent) for tag in CRAWLER_USER_AGENTS_DATA[row]["tags"])


def _robot_kinds(request: HttpRequest) -> frozenset[str]:
    return _kinds(request.headers.get("User-Agent", "")[:500])


def is_crawler(request: HttpRequest) -> bool:
    return bool(_robot_kinds(request) - {HTTP_LIBRARY, AUTOMATED_BROWSER})


def keeps_cookies(request: HttpRequest) -> bool:
    """Whether a cookie set now is likely to come back."""
    headers = request.headers
    from_other_site = (
        headers.get("Sec-Fetch-Site") == "cross-site" and headers.get("Sec-Fetch-Dest") == "empty"
    )
    withheld = _same_site() != "None" or headers.get("Sec-Fetch-Storage-Access") != "active"
    return not (from_other_site and withheld) and not _robot_kinds(request) - {AUTOMATED_BROWSER}


def consents(request: HttpRequest) -> bool:
    asked = config().consent_given
    return asked is None or bool(asked(django_request(request)))


def set_cookie(
    request: HttpRequest, response: HttpResponseBase, name: str, value: str, lasts: timedelta
) -> None:
    """It reaches as far as the host's session cookie, and so as far as the cart."""
    response.set_cookie(
        name,
        value,
        max_age=lasts,
        domain=settings.SESSION_COOKIE_DOMAIN,
        secure=request.is_secure() or settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite=_same_site(),
    )


def _same_site() -> Any:
    """Never Strict, which would make a new visitor of everyone who follows a link to the shop."""
    return "None" if str(settings.SESSION_COOKIE_SAMESITE).lower() == "none" else "Lax"
