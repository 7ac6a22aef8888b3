from datetime import timedelta

import pytest
from django.core.checks import run_checks
from django.core.management import CommandError, call_command
from django.db import connection

from recommendations.host.checks import check_settings
from recommendations.host.settings import MINING_SETTINGS, OWN_SETTINGS


def test_the_demo_is_clean():
    assert check_settings() == []


def test_a_missing_setting(settings):
    del settings.RECOMMENDATIONS
    with pytest.raises(CommandError, match=r"recommendations\.E001"):
        call_command("check", "--tag", "recommendations")


def test_available_products_has_no_default(settings):
    settings.RECOMMENDATIONS = {"LINE_MODEL": "shop.OrderLine"}
    assert [error.msg for error in check_settings()] == ["RECOMMENDATIONS['AVAILABLE_PRODUCTS'] is required."]


def test_a_misspelt_key_gets_the_nearest(configure):
    configure(MIN_SUPORT=0.1)
    assert [(e.id, e.hint) for e in check_settings()] == [
        ("recommendations.E002", "Did you mean 'MIN_SUPPORT'?")
    ]


@pytest.mark.parametrize(
    ("key", "value", "number"),
    [
        ("LINE_MODEL", "shop.Line", 3),
        ("LINE_MODEL", "OrderLine", 3),
        ("LINE_SOURCE", "shop.catalogue.available", 4),
        ("PRODUCT_MODEL", "shop.Thing", 5),
        ("PRODUCT_MODEL", "shop.Order", 6),
        ("PRODUCT_FIELD", "quantity", 6),
        ("PRODUCT_FIELD", ["product", "order"], 6),
        ("PRODUCT_FIELD", "order__lines__product", 6),
        ("PRODUCT_FIELD", [], 6),
        ("ORDER_FIELD", "basket", 7),
        ("TIME_FIELD", "order__status", 8),
        ("EXCLUDE_LINES", {"order__state": "cancelled"}, 9),
        ("EXCLUDE_LINES", {"quantity": "none"}, 9),
        ("AVAILABLE_PRODUCTS", "shop.catalogue.missing", 10),
        ("AVAILABLE_PRODUCTS", "shop.models.new_reference", 10),
        ("CATEGORY_FIELD", "aisle", 11),
        ("MARGIN_FIELD", "name", 60),
        ("MARGIN_FIELD", "lines__unit_price", 60),
        ("MARGIN_FIELD", 0.3, 60),
        ("SEARCH_FIELDS", "name", 12),
        ("PRODUCT_SERIALIZER", "shop.models.Product", 13),
        ("PRODUCT_ID_FIELD", "name", 70),
        ("PRODUCT_ID_FIELD", "lines", 70),
        ("PRODUCT_ID_CONVERTER", "shop.models.new_reference", 71),
        ("STAFF_PERMISSION", "shop.catalogue.listed", 72),
        ("DATABASE", "nowhere", 14),
        ("HISTORY", 365, 15),
        ("MINE_EVERY", timedelta(0), 16),
        ("SHARDS", 0, 17),
        ("APPROVE_FIRST", "yes", 18),
        ("LIST_LENGTH", 0, 31),
        ("FILTERS", {"max_price": "rrp__lte"}, 32),
        ("FILTERS", {"limit": "price__lte"}, 32),
        ("TRACK", 1, 19),
        ("MIN_SUPPORT", 0, 20),
        ("MIN_CONFIDENCE", 50, 20),
    ],
)
def test_a_wrong_value_has_an_id_and_a_hint(configure, key, value, number):
    configure(**{key: value})
    (error,) = check_settings()
    assert error.id == f"recommendations.E{number:03}"
    assert error.hint


@pytest.mark.skipif(connection.vendor != "sqlite", reason="a limit of SQLite")
def test_counting_is_refused_where_it_would_lock_pages_out(configure, monkeypatch):
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
    assert check_settings() == []
    monkeypatch.setitem(connection.settings_dict, "OPTIONS", {})
    assert [error.id for error in check_settings()] == ["recommendations.E021"]
    configure(TRACK=False)
    assert check_settings() == []


@pytest.mark.parametrize("key", sorted(OWN_SETTINGS | MINING_SETTINGS))
@pytest.mark.parametrize("value", [object(), -3, ["?"], "?"], ids=lambda value: type(value).__name__)
def test_no_key_goes_unchecked(configure, key, value):
    configure(**{key: value})
    assert any(key in error.msg for error in run_checks(tags=["recommendations"]))


def test_a_schema_for_each_shop_is_refused(settings, monkeypatch):
    monkeypatch.setitem(settings.DATABASES["default"], "ENGINE", "django_tenants.postgresql_backend")
    assert [error.id for error in check_settings()] == ["recommendations.E030"]


@pytest.mark.parametrize(
    ("given", "advice", "followed"),
    [
        (
            {"LINE_MODEL": "auth.Group", "ORDER_FIELD": "id", "PRODUCT_FIELD": "permissions"},
            "to 'permission', and reach the other fields through 'group'",
            {"ORDER_FIELD": "group", "PRODUCT_FIELD": "permission"},
        ),
        (
            {"LINE_MODEL": "auth.Permission", "ORDER_FIELD": "group", "PRODUCT_FIELD": "content_type"},
            "to 'group', and reach the other fields through 'permission'",
            {"ORDER_FIELD": "group", "PRODUCT_FIELD": "permission__content_type"},
        ),
    ],
)
def test_the_advice_for_a_many_to_many_leads_to_valid_settings(settings, given, advice, followed):
    """Groups hold permissions as some shops' orders hold their items."""
    available = {"AVAILABLE_PRODUCTS": "shop.catalogue.available"}
    settings.RECOMMENDATIONS = given | available
    [error] = check_settings()
    assert f"Set LINE_MODEL to 'auth.Group_permissions' and this path {advice}" in error.msg
    settings.RECOMMENDATIONS = {"LINE_MODEL": "auth.Group_permissions"} | followed | available
    assert check_settings() == []
