"""The app's one middleware. Personal lists and experiments need it; list it last in MIDDLEWARE."""

from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from recommendations.experiments import assignment
from recommendations.host import privacy


class RecommendationsMiddleware(MiddlewareMixin):
    """Keeps a response that depends on the visitor out of caches, and gives a visitor an experiment group."""

    def process_request(self, request: HttpRequest) -> None:
        privacy.current_request.set(request)
        assignment.open_enrolment(request)

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        assignment.close_enrolment(request, response)
        privacy.restrict_caching(request, response)
        privacy.current_request.set(None)
        return response


ExperimentMiddleware = RecommendationsMiddleware  # the name under which shops listed it up to 0.2.0
