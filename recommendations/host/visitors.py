"""What kind of client is asking, and what we may remember about it."""

import copy
import re
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase

from recommendations.host import staff
from recommendations.host.settings import config
from recommendations.host.undocumented import django_request

# Search engines run scripts and keep cookies as a browser does, but they announce themselves, usually as
# "(compatible; Examplebot/2.1; +https://example.com/bot)". No browser's User-Agent has any of these parts.
CRAWLER = re.compile(r"https?://|compatible;|spider", re.IGNORECASE)
FORM_TYPES = ("", "application/x-www-form-urlencoded", "multipart/form-data", "text/plain")


def remember(request: HttpRequest) -> None:
    """Keep the request's cookies and query for `as_sent`, before a page cache removes some of them."""
    vars(request).setdefault("alsobought_as_sent", {"COOKIES": request.COOKIES, "GET": request.GET})


def as_sent(request: HttpRequest) -> HttpRequest:
    """The request, with all the cookies and parameters that the client sent."""
    plain: HttpRequest = django_request(request)
    if sent := vars(plain).get("alsobought_as_sent"):
        plain = copy.copy(plain)
        vars(plain).update(sent)
    return plain


def is_crawler(request: HttpRequest) -> bool:
    return bool(CRAWLER.search(request.headers.get("User-Agent", "")))


def is_unseen(request: HttpRequest) -> bool:
    """Whether the answer may never be looked at: a HEAD request, a prefetch or a link preview."""
    purposes = (
        request.headers.get(name, "") for name in ("Sec-Purpose", "Purpose", "X-Purpose", "X-Sec-Purpose")
    )
    return request.method == "HEAD" or any(purposes)


def is_program(request: HttpRequest) -> bool:
    """Whether the client presents itself as something other than a browser, such as an app or a server."""
    agent = request.headers.get("User-Agent", "")
    wants_page = "text/html" in request.headers.get("Accept", "")
    return bool(agent) and not ("Mozilla/" in agent or wants_page or "Sec-Fetch-Site" in request.headers)


def may_withhold_cookies(request: HttpRequest) -> bool:
    """Whether a browser could have a cookie of ours and have left it out of this request.

    It does so when another site posts a form to the shop, as a payment gateway does, or loads the shop from a
    script or in a frame.
    """
    headers = request.headers
    if "Sec-Fetch-Site" not in headers:  # an old browser, plain HTTP, or a proxy that drops the header
        return request.method == "POST" and request.content_type in FORM_TYPES
    if headers["Sec-Fetch-Site"] != "cross-site":
        return False
    follows_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
    is_allowed = _same_site() == "None" and headers.get("Sec-Fetch-Storage-Access") == "active"
    return not (follows_link or is_allowed)


def is_staff(request: HttpRequest) -> bool:
    user = getattr(django_request(request), "user", None)
    return getattr(user, "is_staff", False) or staff.may(user, "recommendations.view_experiment")


def consents(request: HttpRequest) -> bool:
    asked = config().consent_given
    return asked is None or bool(asked(as_sent(request)))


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
