from django.http import HttpResponse
from django.urls import path
from django.views.generic import DetailView

from tests.hosts import urls
from tests.hosts.text_shop.models import Article

urlpatterns = [
    *urls.urlpatterns,
    path("articles/<slug>/", DetailView.as_view(model=Article, slug_field="name")),
    path("favicon.ico", lambda request: HttpResponse(status=204)),
]


def strict_policy(get_response):
    """No inline script or style, and nothing from another origin."""

    def respond(request):
        response = get_response(request)
        response["Content-Security-Policy"] = "default-src 'self'; base-uri 'none'; form-action 'self'"
        return response

    return respond
