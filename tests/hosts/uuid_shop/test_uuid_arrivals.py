from datetime import UTC, date, datetime

import time_machine

from recommendations.suggestions import new_arrivals
from tests.hosts.uuid_shop.models import Order


def test_a_product_is_new_from_the_start_of_the_shops_own_day(db, store, settings):
    products = store.place([["tea"]])
    Order.objects.update(day=date(2026, 3, 2))
    settings.RECOMMENDATIONS = settings.RECOMMENDATIONS | {"ADDED_FIELD": "variants__line__order__day"}
    settings.USE_TZ, settings.TIME_ZONE = True, "Pacific/Auckland"
    with time_machine.travel(datetime(2026, 3, 1, 21, tzinfo=UTC).timestamp()):  # ten the next morning there
        assert [each.product for each in new_arrivals()] == [products["tea"]]
