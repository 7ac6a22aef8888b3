import time

import pytest
import time_machine
from oscar.apps.catalogue.categories import create_from_breadcrumbs

from recommendations import decisions
from recommendations.host import catalogue
from recommendations.models import CategoryDecision
from tests.hosts.contract import BASKETS, mine, names


@pytest.mark.parametrize("path", ["categories", "categories__slug"])
def test_a_decision_on_a_category_covers_those_inside_it(db, store, settings, path):
    settings.RECOMMENDATIONS = settings.RECOMMENDATIONS | {"CATEGORY_FIELD": path}
    catalogue.forget()
    products = store.place(BASKETS)
    products["tea"].categories.add(create_from_breadcrumbs("Drinks > Hot"))
    products["honey"].categories.add(create_from_breadcrumbs("Food > Sweet > Spreads"))
    drinks, food = map(create_from_breadcrumbs, ("Drinks", "Food"))
    mine()
    assert names(products["tea"]) == ["honey", "mug", "lemon"]
    decisions.block_categories(drinks, food)
    assert names(products["tea"]) == ["mug", "lemon"]
    assert "tea" in names(products["honey"])
    CategoryDecision.objects.all().delete()
    decisions.hide_category(food)
    assert names(products["tea"]) == ["mug", "lemon"]

    products["mug"].categories.add(create_from_breadcrumbs("Food > Made since"))
    assert names(products["tea"]) == ["lemon"]
    products["lemon"].categories.add(drinks)
    assert names(products["tea"]) == ["lemon"]
    drinks.move(create_from_breadcrumbs("Food"), "last-child")
    with time_machine.travel(time.time() + 31):
        assert names(products["tea"]) == []
