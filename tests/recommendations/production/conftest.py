import pytest
from django.db import connection

from recommendations import decisions
from recommendations.models import Decision
from tests.recommendations.production.deployment import Site


def _site(spawn, folders, settings, redis=None):
    site = Site(spawn, folders, redis)
    site.env["SECRET_KEY"] = settings.SECRET_KEY
    site.settings += f"DATABASES['default']['NAME'] = {connection.settings_dict['NAME']!r}\n"
    site.configure(MIN_NEW_BUYERS=1)
    return site


@pytest.fixture
def site(redis_server, spawn, tmp_path_factory, settings):
    return _site(spawn, tmp_path_factory, settings, redis_server)


@pytest.fixture
def plain_site(spawn, tmp_path_factory, settings):
    """With no service: the filesystem broker."""
    return _site(spawn, tmp_path_factory, settings)


@pytest.fixture
def shop(transactional_db, tea_shop, place_orders):
    """Products by name. Run 1 is live; the next will find that towels go with soap.

    The merchant has made a decision of each kind, and every test ends by checking that none was lost.
    """
    decisions.approve(tea_shop["tea"], tea_shop["honey"])
    decisions.block(tea_shop["tea"], tea_shop["mug"])
    decisions.hide(tea_shop["lemon"])
    decisions.pin(tea_shop["bread"], tea_shop["honey"])
    made = list(Decision.objects.order_by("pk").values())
    yield place_orders([["soap", "towel"]] * 5)
    assert list(Decision.objects.order_by("pk").values()[:4]) == made
