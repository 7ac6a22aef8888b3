"""No cache gives one shopper's purchases to another, whatever the caller remembers to pass."""

import asyncio

import pytest
from django.contrib.auth.models import AnonymousUser, User
from django.core.checks import run_checks
from django.http import HttpResponse
from django.template import engines
from django.template.response import TemplateResponse
from django.test import Client
from django.urls import include, path
from django.utils.decorators import method_decorator
from django.views.decorators.cache import cache_control, cache_page
from rest_framework.response import Response
from rest_framework.views import APIView

from recommendations.api.public import SuggestionsView
from recommendations.host.privacy import MIDDLEWARE
from recommendations.runs.pipeline import mine
from recommendations.suggestions import buy_again, for_you
from shop.models import Product
from tests.recommendations.test_suggestions import names
from tests.recommendations.test_tags import render


@pytest.fixture
def ann(place_orders, configure):
    configure(CUSTOMER_FIELD="order__customer", TRACK=False)
    place_orders([["tea", "honey"]] * 9 + [[name] for name in "abcdef"] * 5)
    place_orders([["cat food"]] * 3, customer="ann")
    place_orders([["ink"]] * 3, customer="bob")
    mine()
    return User.objects.get(username="ann")


def shelf():
    return engines["django"].from_string("{% load recommendations %}{% buy_again user %}")


class CachedMethod(APIView):
    @method_decorator(cache_page(60))
    def get(self, request):
        return Response(names(buy_again(request.user)))


@cache_control(public=True, max_age=600, s_maxage=600)
def public(request):
    return HttpResponse(names(buy_again(request.user)), headers={"Surrogate-Control": "max-age=600"})


VIEWS = {
    "tag": lambda request: HttpResponse(shelf().render({}, request)),
    "tag without the request": lambda request: HttpResponse(shelf().render({"user": request.user})),
    "deferred": lambda request: TemplateResponse(request, shelf()),
    "python": lambda request: HttpResponse(names(buy_again(request.user, request=request))),
    "python without the request": lambda request: HttpResponse(names(buy_again(request.user))),
    "public": public,
    "rest": SuggestionsView.as_view(),
    "method": CachedMethod.as_view(),
}


def fetched_in_the_view(request):
    """The template is the parameter `page`. It gets plain names, which do not tell whose they are."""
    viewed = Product.objects.filter(name=request.GET.get("viewed"))
    found = buy_again(request.user) + for_you(None, 1, viewed=viewed)
    page = engines["django"].from_string("{% load cache recommendations %}" + request.GET["page"])
    return HttpResponse(page.render({"names": names(found), "user": request.user, "n": request.GET.get("n")}))


urlpatterns = [
    path("fetched/", fetched_in_the_view),
    *(path(f"plain/{name}/", view) for name, view in VIEWS.items()),
    *(path(f"cached/{name}/", cache_page(60)(view)) for name, view in VIEWS.items()),
    path("", include("shop.urls")),
]


@pytest.mark.urls(__name__)
@pytest.mark.parametrize("how", ["cache_page", "middleware", "middleware, too low"])
def test_no_page_cache_gives_one_shoppers_history_to_another(ann, settings, how):
    update, fetch = (f"django.middleware.cache.{name}CacheMiddleware" for name in ("Update", "FetchFrom"))
    if how != "cache_page":
        around = [update, *settings.MIDDLEWARE] if how == "middleware" else [*settings.MIDDLEWARE, update]
        settings.MIDDLEWARE = [*around, fetch]
    hers, his, guests = Client(), Client(), Client()
    hers.force_login(ann)
    his.force_login(User.objects.get(username="bob"))
    for view in VIEWS:
        address = f"/{'cached' if how == 'cache_page' else 'plain'}/{view}/?personal=true&source=reorder"
        assert "cat food" in hers.get(address).text
        assert "ink" in his.get(address).text.replace("link", "")
        assert "cat food" not in his.get(address).text + guests.get(address).text


@pytest.mark.urls(__name__)
def test_a_view_cannot_make_a_personal_page_public_but_a_guests_stays_so(ann, client):
    assert client.get("/plain/public/")["Cache-Control"] == "public, max-age=600, s-maxage=600"
    client.force_login(ann)
    response = client.get("/plain/public/")
    assert response["Cache-Control"] == "private, no-cache, no-store"
    assert "Surrogate-Control" not in response


def in_block(key, tag, user, **values):
    source = f"{{% load cache recommendations %}}{{% cache 600 side {key} %}}{tag}{{% endcache %}}"
    return engines["django"].from_string(source).render({"user": user, **values})


@pytest.mark.parametrize("tag", ["{% also_bought product customer=user %}", "{% buy_again user.pk %}"])
@pytest.mark.parametrize("key", ["", "product.pk", "page", "user.is_authenticated", "user.username|first"])
def test_a_fragment_that_others_share_is_a_guests(ann, key, tag):
    product = Product(pk=ann.pk)  # its key, like the page's number, happens to equal hers
    assert "Buy it again" not in in_block(key, tag, ann, product=product, page=ann.pk)
    assert "Buy it again" not in in_block(key, tag, AnonymousUser(), product=product, page=ann.pk)


@pytest.mark.parametrize("key", ["user", "user.pk", "product.pk user.id", "user.username"])
def test_a_fragment_that_is_keyed_by_the_customer_is_personal(ann, key):
    assert "cat food" in in_block(key, "{% buy_again user %}", ann)
    assert "cat food" not in in_block(key, "{% buy_again user %}", User.objects.get(username="bob"))


def test_every_enclosing_fragment_must_be_keyed_by_the_customer(ann):
    assert in_block("", "{% cache 600 own user.pk %}{% buy_again user %}{% endcache %}", ann) == ""


@pytest.mark.django_db(transaction=True)
def test_the_same_holds_in_an_async_view(ann):
    async def view(key):
        return in_block(key, "{% buy_again user %}", ann)

    assert ["cat food" in asyncio.run(view(key)) for key in ("", "user.pk")] == [False, True]


def test_a_cached_block_that_names_no_customer_shows_no_trace_of_one(ann):
    source = "{% load cache %}{% buy_again it %}|{% cache 60 shelf %}{% bestsellers limit=20 %}{% endcache %}"
    assert render(source, ann).split("|")[1] == render("{% bestsellers limit=20 %}", None)


@pytest.mark.urls(__name__)
@pytest.mark.parametrize("key", ["", "n", "user.is_active|yesno:'a,a'", "using='local'"])
def test_a_list_from_the_view_is_not_stored_in_a_fragment_that_others_share(ann, client, key):
    asked = {"page": f"{{% cache 600 side {key} %}}{{{{ names|join:',' }}}}{{% endcache %}}", "n": ann.pk}
    client.force_login(ann)
    assert client.get("/fetched/", asked).text == "cat food"
    assert Client().get("/fetched/", asked | {"viewed": "tea"}).text == "honey"
    assert Client().get("/fetched/", asked).text == ""


@pytest.mark.urls(__name__)
def test_a_fragment_is_still_stored_if_it_is_the_customers_own_or_a_guest_renders_it(ann, client):
    page = "{% cache 600 own user.pk %}{{ n }}{% endcache %} {% cache 600 menu %}{{ n }}{% endcache %}"
    client.force_login(ann)
    visits = enumerate([client, client, Client(), client], 1)
    pages = [visitor.get("/fetched/", {"page": page, "n": n}).text for n, visitor in visits]
    assert pages == ["1 1", "1 2", "3 3", "1 3"]


@pytest.mark.parametrize("tag", ["buy_again user", "get_also_bought cart customer=user source='reorder'"])
def test_a_list_that_a_tag_fetched_above_a_shared_fragment_is_not_stored_in_it(ann, rf, tag):
    source = "{% load cache recommendations %}{% TAG as it %}{% cache 600 side %}{{ it }}{% endcache %}"
    page = engines["django"].from_string(source.replace("TAG", tag))
    assert "cat food" in page.render({"user": ann, "cart": []}, rf.get("/"))
    assert "cat food" not in page.render({"user": None, "cart": []}, rf.get("/"))


def test_check_requires_the_middleware_where_there_are_customers(settings, configure):
    others = [each for each in settings.MIDDLEWARE if each != MIDDLEWARE]
    for listed, field, expected in [
        ([], "order__customer", ["recommendations.E023"]),
        ([], None, []),
        (["recommendations.middleware.ExperimentMiddleware"], "order__customer", []),
    ]:
        settings.MIDDLEWARE = others + listed
        configure(CUSTOMER_FIELD=field)
        assert [error.id for error in run_checks(tags=["recommendations"])] == expected
