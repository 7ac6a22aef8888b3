"""The address that a browser is asked to load once it has been given an experiment group."""

from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from recommendations.experiments.assignment import note_return


@transaction.non_atomic_requests
@login_not_required
@never_cache
@require_safe
def visit(request: HttpRequest) -> HttpResponse:
    """If the request brings the cookie back, the middleware counts the visitor."""
    note_return(request)
    return HttpResponse(status=204)
