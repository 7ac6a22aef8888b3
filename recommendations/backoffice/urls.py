from django.conf import settings
from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import include, path, re_path
from django.views.generic import RedirectView


def not_found(request: HttpRequest) -> HttpResponse:
    raise Http404


urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("admin/", admin.site.urls),
    re_path("", not_found),
    # Never served, as the pattern above takes every request. The shop's code can still reverse them.
    path("", include(settings.BACKOFFICE_SHOP_URLCONF)),  # type: ignore[misc]
]
