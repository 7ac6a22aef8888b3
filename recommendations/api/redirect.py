"""Where the links in e-mail lead."""

from urllib.parse import parse_qsl, urlencode, urlsplit

from django.contrib.auth.decorators import login_not_required
from django.core.signing import BadSignature
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from recommendations.host import catalogue, visitors
from recommendations.host.guards import contained
from recommendations.host.keys import BadProduct, key_of
from recommendations.host.settings import config
from recommendations.tracking.clicks import record_events
from recommendations.tracking.tokens import read_token


@transaction.non_atomic_requests
@login_not_required
@never_cache
@require_safe
def click(request: HttpRequest, token: str) -> HttpResponse:
    """The link holds no address: it names a product, and leads to wherever that product is today."""
    try:
        shown = read_token(token, lasts=None)  # old e-mails are still read
        product = catalogue.products([key_of(shown.product)]).get(shown.product)
    except (BadSignature, BadProduct):
        product = None
    if product is None or not hasattr(product, "get_absolute_url"):
        raise Http404("This link leads to no product of the shop.")
    response = HttpResponseRedirect(_with_campaign(product.get_absolute_url(), request))
    if config().track:
        with contained("Counting a click"):
            record_events(request, response, [], [shown], in_email=True)
    return response


def _with_campaign(address: str, request: HttpRequest) -> str:
    """Pass on the `utm_` parameters that a mailing service added to the link, for the shop's analytics."""
    campaign = {
        name: value
        for name, value in visitors.as_sent(request).GET.items()
        if name.lower().startswith("utm_")
    }
    if not campaign:
        return address
    parts = urlsplit(address)
    own = [pair for pair in parse_qsl(parts.query, keep_blank_values=True) if pair[0] not in campaign]
    return parts._replace(query=urlencode([*own, *campaign.items()])).geturl()
