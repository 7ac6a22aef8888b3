import pytest

from recommendations.host import catalogue
from recommendations.runs.pipeline import mine
from recommendations.serving import cache
from tests.snapshots import built_or_restored


@pytest.fixture(autouse=True)
def forget_products():
    """Tests reuse primary keys, which a shop does not."""
    catalogue.forget()
    cache.forget()


@pytest.fixture
def configure(settings):
    """Change keys of the RECOMMENDATIONS setting for one test."""

    def change(**keys):
        settings.RECOMMENDATIONS = settings.RECOMMENDATIONS | keys

    return change


@pytest.fixture
def tea_shop(place_orders):
    """Products by name, with rules live. Tea sells with honey, mugs and lemons, in that order."""

    def build():
        products = place_orders(
            [
                *[["tea", "honey"]] * 12,
                *[["tea", "honey", "mug"]] * 8,
                *[["tea", "mug"]] * 6,
                *[["tea", "lemon"]] * 8,
                *[["bread"]] * 20,
                *[["bread", "butter"]] * 20,
                ["soap"],
            ]
        )
        mine()
        return products

    return built_or_restored(build)
