"""Record what browsers report.

A click is kept under a cookie of its own: writing it to the session would race with the page that the click
opens, and could lose a cart.
"""

import itertools
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from functools import lru_cache

from django.db.models import F
from django.http import HttpRequest, HttpResponseBase
from django.utils.crypto import salted_hmac

from recommendations.host import visitors
from recommendations.host.catalogue import rolled_up
from recommendations.models import Click, DailyTotal
from recommendations.models.totals import shop_day
from recommendations.tracking.tokens import Shown

COOKIE = "alsobought_clicks"
CLICK_EARNS_FOR = timedelta(days=1)


def record_events(
    request: HttpRequest, response: HttpResponseBase, impressions: Iterable[Shown], clicks: Sequence[Shown]
) -> None:
    if visitors.is_crawler(request):
        return
    client = [request.META.get(name) for name in ("REMOTE_ADDR", "HTTP_X_FORWARDED_FOR", "HTTP_USER_AGENT")]
    today = shop_day()
    _add("impressions", [each for each in impressions if not next(_reports(hash((*client, each, today))))])
    if clicks:
        consents = visitors.consents(request)
        # Not random, so that a client without cookies cannot repeat a click. It differs with each token, so
        # it does not follow such a client from one click to the next.
        browser = (consents and browser_of(request)) or _digest(client, clicks[0], today)
        _add("clicks", [shown for shown in clicks if _is_new(browser, shown)])
        if consents:
            visitors.set_cookie(request, response, COOKIE, browser, CLICK_EARNS_FOR)


def browser_of(request: HttpRequest) -> str:
    """The pseudonym that the request's clicks are kept under; blank if it has none."""
    value = request.COOKIES.get(COOKIE, "")
    return value if re.fullmatch("[0-9a-f]{32}", value) else ""


@lru_cache(maxsize=20_000)
def _reports(impression: int) -> Iterator[int]:
    """Numbers its reports from zero. In memory, as a row for each impression would outgrow the orders."""
    return itertools.count()


def _is_new(browser: str, shown: Shown) -> bool:
    return Click.objects.get_or_create(
        id=_digest(browser, shown, shop_day()),
        defaults={
            "browser": browser,
            "product": shown.product,
            "placement": shown.placement,
            "source": shown.source,
            "because": rolled_up(shown.because),
            "shown_at": shown.at,
            "clicked_at": time.time(),
        },
    )[1]


def _add(column: str, events: Iterable[Shown]) -> None:
    for (placement, source), count in Counter((shown.placement, shown.source) for shown in events).items():
        row = {"day": shop_day(), "placement": placement, "source": source}
        added = {column: F(column) + count}
        if not DailyTotal.objects.filter(**row).update(**added):
            DailyTotal.objects.bulk_create([DailyTotal(**row)], ignore_conflicts=True)
            DailyTotal.objects.filter(**row).update(**added)


def _digest(*parts: object) -> str:
    return salted_hmac(COOKIE, repr(parts), algorithm="sha256").hexdigest()[:32]
