"""A decision is about a whole product, so a variant is refused by name and not taken for its parent."""

import pytest

from recommendations import decisions
from recommendations.models import Decision
from tests.recommendations.admin.pages import Merchant, text
from tests.recommendations.conftest import forget_products  # noqa: F401

pytestmark = pytest.mark.django_db

REFUSAL = "“small” is a variant of “shirt”"


@pytest.fixture
def clothes(store):
    store.add("small", parent=store.add("shirt", structure="parent"))
    store.add("tie")
    return store.products


def test_code_refuses_a_variant(clothes):
    small, tie = clothes["small"], clothes["tie"]
    for decide, *arguments in [
        (decisions.pin, tie, small),
        (decisions.pin, small.pk, tie),
        (decisions.block, tie, small),
        (decisions.hide, small),
        (decisions.boost, small, 2),
    ]:
        with pytest.raises(ValueError, match=REFUSAL):
            decide(*arguments)
    assert not Decision.objects.exists()


def test_the_admin_offers_the_parent_and_refuses_the_variant(clothes, admin_client):
    merchant = Merchant(admin_client)
    offered = merchant.get("rule/products/", term="small").json()["results"]
    assert [each["id"] for each in offered] == [str(clothes["shirt"].pk)]
    pin = {"given": clothes["tie"].pk, "suggested": clothes["small"].pk, "position": 1}
    assert REFUSAL in text(merchant.post("pin/add/", **pin))
    assert not Decision.objects.exists()
