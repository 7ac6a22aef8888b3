from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest
from django.urls import URLPattern, path
from rest_framework.settings import api_settings

from recommendations.api import decisions, events, fragment, preview, public, redirect, staff, visit


def _path(route: str, view: Callable[..., Any], name: str) -> URLPattern:
    """A host may mount these under its API's version, as in "api/<version>/". They are the same in each."""

    @wraps(view)
    def in_any_version(request: HttpRequest, **arguments: Any) -> Any:
        arguments.pop(api_settings.VERSION_PARAM, None)
        return view(request, **arguments)

    return path(route, in_any_version, name=name)


app_name = "recommendations"
urlpatterns = [
    _path("recommendations/", public.SuggestionsView.as_view(), name="suggestions"),
    _path("recommendations/batch/", public.BatchView.as_view(), name="batch"),
    _path("recommendations/bundle/", public.BundleView.as_view(), name="bundle"),
    _path("recommendations/similar/", public.SimilarView.as_view(), name="similar"),
    _path("recommendations/shelves/", public.ShelvesView.as_view(), name="shelves"),
    _path("recommendations/events/", events.EventsView.as_view(), name="events"),
    _path("recommendations/fragment/", fragment.FragmentView.as_view(), name="fragment"),
    _path("recommendations/click/<str:token>/", redirect.click, name="click"),
    _path("recommendations/visit/", visit.visit, name="visit"),
    _path("rules/", staff.RuleList.as_view(), name="rules"),
    _path("runs/", staff.RunList.as_view(), name="runs"),
    _path("decisions/", decisions.DecisionList.as_view(), name="decisions"),
    _path("decisions/<int:pk>/", decisions.DecisionDetail.as_view(), name="decision"),
    _path("preview/", preview.PreviewView.as_view(), name="preview"),
]
