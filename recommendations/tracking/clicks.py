"""Record what browsers report.

A click is kept under a cookie of its own: writing it to the session would race with the page that the click
opens, and could lose a cart.
"""

import itertools
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache

from django.core import signing
from django.db.models import F, Q
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from recommendations.host import visitors
from recommendations.host.catalogue import rolled_up
from recommendations.models import Click, DailyTotal
from recommendations.models.totals import shop_day
from recommendations.tracking.tokens import Shown

COOKIE = "alsobought_clicks"
CLICK_EARNS_FOR = timedelta(days=1)
COOKIE_DELAY = 30  # seconds that a first click's cookie may take to reach a browser on a slow link


def record_events(
    request: HttpRequest,
    response: HttpResponseBase,
    impressions: Iterable[Shown],
    clicks: Sequence[Shown],
    in_email: bool = False,
) -> None:
    if visitors.is_crawler(request) or visitors.is_unseen(request):
        return
    client, today = _client(request), shop_day()
    _add([each for each in impressions if _is_first_report(hash((client, each, today)))], "impressions")
    if clicks:
        new = _store_clicks(request, response, clicks)
        _add(new, *(["clicks", "email_clicks"] if in_email else ["clicks"]))


def browser_of(request: HttpRequest) -> str:
    """The pseudonym that the request's clicks are kept under; blank unless we signed its cookie."""
    try:
        return signing.Signer(salt=COOKIE).unsign(visitors.as_sent(request).COOKIES.get(COOKIE, ""))
    except signing.BadSignature:
        return ""


def _client(request: HttpRequest) -> str:
    """What tells clients apart when they have no cookie."""
    return repr(
        [request.META.get(name) for name in ("REMOTE_ADDR", "HTTP_X_FORWARDED_FOR", "HTTP_USER_AGENT")]
    )


def _is_first_report(impression: int) -> bool:
    """Each process remembers recent impressions in memory, as a row for each would outgrow the orders."""
    return next(_report_counter(impression)) == 0


@lru_cache(maxsize=20_000)
def _report_counter(impression: int) -> Iterator[int]:
    return itertools.count()


def _store_clicks(request: HttpRequest, response: HttpResponseBase, clicks: Sequence[Shown]) -> list[Shown]:
    """Returns the clicks that are new. A click's id says who made it, so a repeat finds the stored row."""
    client, consents = _client(request), visitors.consents(request)
    known = browser_of(request) if consents else ""
    by_id = {_digest(known or client, shown, shop_day()): shown for shown in clicks}
    if not consents:  # each click is its own pseudonym, so that nothing links one to another
        return [shown for key, shown in by_id.items() if _store(key, key, shown)]
    browser = known or _first_pseudonym(client, list(by_id))
    visitors.set_cookie(request, response, COOKIE, signing.Signer(salt=COOKIE).sign(browser), CLICK_EARNS_FOR)
    # A browser's first click has an id that was made before it had the cookie.
    midnight = datetime.combine(shop_day(), datetime.min.time(), timezone.get_default_timezone())
    today = Click.objects.filter(browser=browser, clicked_at__gte=midnight.timestamp())
    made = set(today.values_list("product", "placement", "shown_at"))
    return [
        shown
        for key, shown in by_id.items()
        if (shown.product, shown.placement, shown.at) not in made and _store(key, browser, shown)
    ]


def _first_pseudonym(client: str, click_ids: list[str]) -> str:
    """The pseudonym for a browser that has no cookie yet.

    A second click can be sent before the first one's cookie has arrived, and its own cookie would replace
    that one. So a client is given the same pseudonym for a short while, and again if it repeats a click.
    """
    period = int(time.time() // COOKIE_DELAY)
    earlier = Click.objects.filter(Q(browser=_digest(client, period - 1)) | Q(id__in=click_ids))
    return earlier.values_list("browser", flat=True).first() or _digest(client, period)


def _store(click_id: str, browser: str, shown: Shown) -> bool:
    """Whether the click is new."""
    return Click.objects.get_or_create(
        id=click_id,
        defaults={
            "browser": browser,
            "product": shown.product,
            "placement": shown.placement,
            "source": shown.source,
            "channel": shown.channel,
            "because": rolled_up(shown.because),
            "shown_at": shown.at,
            "clicked_at": time.time(),
        },
    )[1]


def _add(events: Iterable[Shown], *columns: str) -> None:
    """Add the events to these columns of today's totals."""
    counts = Counter((shown.placement, shown.source, shown.channel) for shown in events)
    for (placement, source, channel), count in counts.items():
        row = {"day": shop_day(), "placement": placement, "source": source, "channel": channel}
        added = {column: F(column) + count for column in columns}
        if not DailyTotal.objects.filter(**row).update(**added):
            DailyTotal.objects.bulk_create([DailyTotal(**row)], ignore_conflicts=True)
            DailyTotal.objects.filter(**row).update(**added)


def _digest(*parts: object) -> str:
    return salted_hmac(COOKIE, repr(parts), algorithm="sha256").hexdigest()[:32]
