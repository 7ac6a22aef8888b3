"""A visitor's country and the products that they viewed. Both are kept in cookies, and not on the server."""

import re
from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.utils.functional import cached_property

from shop.models import Country, Product

COUNTRY_COOKIE, VIEWED_COOKIE = "country", "viewed"
KEPT_FOR = timedelta(days=30)
MOST_VIEWED = 12


class Visitor:
    def __init__(self, request: HttpRequest) -> None:
        self._request = request

    @cached_property
    def countries(self) -> list[Country]:
        return list(Country.objects.all())

    @cached_property
    def country(self) -> Country | None:
        """The one that they chose, or else the shop's first. None in a shop that has no countries."""
        code = self._request.COOKIES.get(COUNTRY_COOKIE)
        chosen = [each for each in self.countries if each.code == code]
        return next(iter(chosen or self.countries), None)

    @property
    def viewed(self) -> list[int]:
        """The keys of the products, the latest first."""
        keys = re.findall(r"[0-9]{1,9}", self._request.COOKIES.get(VIEWED_COOKIE, ""))
        return list(map(int, keys[:MOST_VIEWED]))

    def remember_country(self, response: HttpResponse, code: str) -> None:
        if any(each.code == code for each in self.countries):
            self._set_cookie(response, COUNTRY_COOKIE, code)

    def remember_viewed(self, response: HttpResponse, product: Product) -> None:
        keys = list(dict.fromkeys([product.pk, *self.viewed]))[:MOST_VIEWED]
        self._set_cookie(response, VIEWED_COOKIE, "-".join(map(str, keys)))

    def _set_cookie(self, response: HttpResponse, name: str, value: str) -> None:
        secure = self._request.is_secure()
        response.set_cookie(name, value, KEPT_FOR, secure=secure, httponly=True, samesite="Lax")


def visitor_of(request: HttpRequest) -> Visitor:
    """The same one throughout a request, so that the countries are read once."""
    visitor: Visitor = vars(request).setdefault("shop_visitor", Visitor(request))
    return visitor
