"""Report events as a browser does, and read what was counted."""

from collections import defaultdict
from contextlib import contextmanager
from datetime import timedelta

from django.db import connection, connections
from django.test import RequestFactory

from recommendations.models.totals import shop_day
from recommendations.tracking.sales import Report, Totals

EVENTS = "/api/recommendations/events/"
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
FACEBOOK_APP = (
    "Mozilla/5.0 (Linux; Android 14; Pixel 8; wv) AppleWebKit/537.36 (KHTML, like Gecko) Version/4.0 "
    "Chrome/125.0.6422.165 Mobile Safari/537.36 [FB_IAB/FB4A;FBAV/467.1.0.52.83;IABMV/1;] MetaIAB Facebook"
)


def totals():
    """Impressions, clicks, purchases and revenue, by placement and source."""
    sums = defaultdict(Totals)
    for (_, *row), each in Report(shop_day() - timedelta(30), shop_day()).totals().items():
        sums[tuple(row)] += each
    return {row: (t.impressions, t.clicks, t.purchases, t.revenue) for row, t in sums.items()}


def revenue():
    return sum(row[3] for row in totals().values())


class ReadsFromReplica:
    def db_for_read(self, model, **hints):
        return "replica"

    def db_for_write(self, model, **hints):
        return "default"


@contextmanager
def lagging_replica(settings):
    """Reads go to a second connection, which goes on seeing the database as it is now."""
    replica = connections["replica"] = connection.copy("replica")
    with replica.cursor() as cursor:
        if replica.vendor != "sqlite":
            scope = "SESSION CHARACTERISTICS AS" if replica.vendor == "postgresql" else "SESSION"
            cursor.execute(f"SET {scope} TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        cursor.execute("BEGIN")
        cursor.execute("SELECT COUNT(*) FROM shop_order")
    settings.DATABASE_ROUTERS = [ReadsFromReplica()]
    try:
        yield
    finally:
        settings.DATABASE_ROUTERS = []
        replica.close()
        del connections["replica"]


def has_consented(request):
    return request.COOKIES.get("consent") == "yes"


def post(client, **events):
    return client.post(EVENTS, events, content_type="application/json")


def checkout_request(client):
    request = RequestFactory().post("/")
    request.COOKIES = {name: cookie.value for name, cookie in client.cookies.items()}
    return request
