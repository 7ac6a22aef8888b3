"""The views that the serving benchmark compares. This module is also their URL configuration."""

from django.contrib.auth.models import User
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.template import engines
from django.urls import include, path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchmarks.serving_shop import PairRule, Sales
from recommendations.api.public import SuggestionsView
from recommendations.host.settings import config
from recommendations.serving import markup
from shop.catalogue import available
from shop.models import Product


class Empty(APIView):
    def get(self, request: Request) -> Response:
        return Response({"results": []})


class ProductSerializer(serializers.ModelSerializer[Product]):
    url = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Product
        fields = ("id", "name", "url")


class Obvious(APIView):
    """Filter rules, order by lift, fetch products. It knows nothing of runs, decisions or fillers."""

    def get(self, request: Request) -> Response:
        rules = PairRule.objects.filter(antecedent__in=request.query_params.getlist("product"))
        best = list(rules.order_by("-lift")[:10])
        products = available(request).in_bulk([rule.consequent for rule in best])
        shown = ProductSerializer([products[rule.consequent] for rule in best], many=True).data
        results = [
            {"product": product, "confidence": rule.confidence, "lift": rule.lift}
            for product, rule in zip(shown, best, strict=True)
        ]
        return Response({"results": results})


class AsUser(SuggestionsView):
    def get(self, request: Request, user: int) -> Response:
        request.user = User(pk=user)
        return super().get(request)


TAG = engines["django"].from_string("{% load recommendations %}{% also_bought products %}")


def tag(request: HttpRequest) -> HttpResponse:
    return HttpResponse(TAG.render({"products": request.GET.getlist("product")}, request))


SHELVES = engines["django"].from_string(
    '{% load recommendations %}{% shelves "three" product channel=channel %}'
)


def shelves(request: HttpRequest) -> HttpResponse:
    return HttpResponse(SHELVES.render(request.GET.dict(), request))


def three_queries(request: HttpRequest) -> HttpResponse:
    """A query for each shelf, and the same templates. It may show a product twice, and knows no decisions."""
    key, length = request.GET["product"], config().list_length
    products = available(request).exclude(pk=key)
    rules = PairRule.objects.filter(antecedent=key).order_by("-lift").values("consequent")
    own_category = Product.objects.filter(pk=key).values("category")
    if "count" in request.GET:
        bestsellers = products.annotate(orders=Count("lines")).order_by("-orders")
    else:
        bestsellers = products.filter(pk__in=Sales.objects.order_by("-orders").values("product_id")[:length])
    lists = {
        "rule": products.filter(pk__in=rules[:length]),
        "similar": products.filter(category__in=own_category),
        "popular": bestsellers,
    }
    values = []
    for source, found in lists.items():
        suggestions = [{"product": each, "source": source, "because": [key]} for each in found[:length]]
        group = {"name": source, "heading": source, "suggestions": suggestions, "explain": False}
        values.append({"is_bundle": False, "groups": [group], "placement": "product"})
    return HttpResponse(markup.template("shelves.html").render({"shelves": values}, request))


urlpatterns = [
    path("api/", include("recommendations.urls")),
    path("empty/", Empty.as_view()),
    path("obvious/", Obvious.as_view()),
    path("user/<int:user>/", AsUser.as_view()),
    path("tag/", tag),
    path("shelves/", shelves),
    path("three-queries/", three_queries),
    path("", include("shop.urls")),
]
