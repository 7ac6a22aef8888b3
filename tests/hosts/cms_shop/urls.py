from contextlib import suppress

from django.shortcuts import render
from django.template.response import TemplateResponse
from django.urls import include, path


def shelves(request):
    return render(request, "shelves.html")


def shelves_rendered_later(request):
    """As Wagtail's own pages are."""
    return TemplateResponse(request, "shelves.html")


urlpatterns = [
    path("plain/", shelves_rendered_later),
    path("", include("shop.urls")),
    path("cms/", include("cms.urls")),
]
with suppress(ImportError):  # the tests that need wagtail-cache then skip themselves
    from wagtailcache.cache import cache_page

    urlpatterns += [
        path("decorated/", cache_page(shelves)),
        path("decorated-later/", cache_page(shelves_rendered_later)),
    ]
