"""Serving beside packages and settings that a host may have."""

import re
from html import unescape
from types import ModuleType

import pytest
from django.contrib.auth.models import User
from django.urls import include, path
from rest_framework.authentication import BasicAuthentication

from recommendations import mail
from recommendations.api.fragment import FragmentView
from recommendations.suggestions import suggest
from shop import urls as shop_urls
from shop.models import Product
from tests.recommendations.test_tags import render

WITH_CACHEOPS = """
from django.db import connection
from django.test.utils import CaptureQueriesContext
from recommendations import decisions
from recommendations.suggestions import suggest
from shop import urls as shop_urls
from shop.models import Product

def best():
    return suggest(tea, 1)[0].product

tea = Product.objects.get(name="tea")
with CaptureQueriesContext(connection) as queries:
    Product.objects.get(name="tea")
print("Cached:", not queries)
best(), best()
decisions.hide(best())
after_hiding = best(), best()
Product.objects.filter(name="mug").update(stock=0)
print("Best:", *after_hiding, best())
"""


@pytest.mark.parametrize("cached", ["shop.product", "*.*"])
def test_cacheops_delays_neither_a_decision_nor_stock(spawn, tea_shop, redis_server, cached):
    settings = f"""
INSTALLED_APPS += ["cacheops"]
CACHEOPS_REDIS = {redis_server.url!r}
CACHEOPS = {{{cached!r}: {{"ops": "all", "timeout": 600}}}}
"""
    child = spawn("manage.py", "shell", "-c", WITH_CACHEOPS, settings=settings)
    assert child.wait() == 0
    assert "Cached: True\nBest: mug mug lemon" in child.output


@pytest.mark.parametrize("keeps_djangos", [True, False])
def test_the_fragment_renders_under_django_jinja(tea_shop, client, settings, keeps_djangos):
    jinja = {
        "BACKEND": "django_jinja.backend.Jinja2",
        "APP_DIRS": True,
        "OPTIONS": {"match_extension": ".html"},
    }
    settings.TEMPLATES = [jinja, *(settings.TEMPLATES if keeps_djangos else [])]
    html = client.get("/api/recommendations/fragment/", {"product": tea_shop["tea"].pk}).text
    assert "Customers also bought" in html
    assert "honey" in html


MOUNTS = {
    "URLPathVersioning": lambda: path("api/<str:version>/", include("recommendations.urls")),
    "NamespaceVersioning": lambda: path(
        "api/v2/", include(([path("", include("recommendations.urls"))], "v2"))
    ),
}


@pytest.mark.parametrize("scheme", MOUNTS)
def test_the_api_may_be_mounted_under_a_version(tea_shop, admin_client, settings, scheme, caplog):
    urls = ModuleType("urls")
    storefront = [each for each in shop_urls.urlpatterns if getattr(each, "namespace", None) == "shop"]
    urls.urlpatterns = [MOUNTS[scheme](), *storefront]
    settings.ROOT_URLCONF = urls
    versioning = {"DEFAULT_VERSIONING_CLASS": f"rest_framework.versioning.{scheme}", "DEFAULT_VERSION": "v2"}
    settings.REST_FRAMEWORK = getattr(settings, "REST_FRAMEWORK", {}) | versioning
    tea = tea_shop["tea"]
    for endpoint in ("", "batch/", "bundle/", "similar/", "shelves/"):
        assert admin_client.get(f"/api/v2/recommendations/{endpoint}", {"product": tea.pk}).status_code == 200
    assert admin_client.get("/api/v2/rules/").status_code == 200

    fragment = unescape(re.search('src="(.*?)"', render("{% also_bought_later it %}", tea))[1])
    assert 'data-events="/api/v2/recommendations/events/"' in admin_client.get(fragment).text
    link = mail.link(suggest(tea)[0], "https://shop.example")
    assert link.startswith("https://shop.example/api/v2/")
    assert admin_client.get(link).url == tea_shop["honey"].get_absolute_url()
    assert not caplog.records


def for_members(request):
    return Product.objects.all() if request.user.is_authenticated else Product.objects.exclude(name="honey")


def test_the_fragment_shows_available_products_a_user_who_has_no_session(tea_shop, rf, configure):
    configure(AVAILABLE_PRODUCTS=f"{__name__}.for_members")
    User.objects.create_user("a", password="b")
    view = FragmentView.as_view(authentication_classes=[BasicAuthentication])
    for headers, is_shown in [({"Authorization": "Basic YTpi"}, True), ({}, False)]:
        response = view(rf.get("/", {"product": tea_shop["tea"].pk}, headers=headers))
        assert ("honey" in response.text) == is_shown
