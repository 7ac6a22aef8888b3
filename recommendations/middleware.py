"""Experiments need this in MIDDLEWARE, below any cache middleware."""

from django.http import HttpRequest, HttpResponseBase
from django.utils.cache import patch_cache_control, patch_vary_headers
from django.utils.deprecation import MiddlewareMixin

from recommendations.experiments import assignment
from recommendations.host import privacy


class ExperimentMiddleware(MiddlewareMixin):
    """Counts a new visitor and sets their cookie, and marks as private what depends on the visitor."""

    def process_request(self, request: HttpRequest) -> None:
        assignment.open_enrolment(request)

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        assignment.close_enrolment(request, response)
        if privacy.is_private(request):
            patch_cache_control(response, private=True)
            patch_vary_headers(response, ["Cookie"])
        return response
