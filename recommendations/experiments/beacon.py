"""Have a browser send its new cookie back at once.

Waiting for its next page would count too few of the holdout group, since suggestions lead to more pages. For
the same reason the request cannot come from a shelf's own markup, which the holdout group does not get.
"""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.html import format_html

from recommendations.host.addresses import api_address


def add_beacon(request: HttpRequest, response: HttpResponseBase) -> None:
    address = api_address("visit")
    # Browsers follow a Link header only on a page that they open, not on one that a script fetches.
    if (
        request.headers.get("Sec-Fetch-Dest") == "empty"
        and isinstance(response, HttpResponse)
        and _is_markup(response)
    ):
        response.write(format_html('<img src="{}" alt="" width="0" height="0" hidden>', address))
        del response["Content-Length"]
    else:
        link = f"<{address}>; rel=preload; as=image"
        response["Link"] = f"{response['Link']}, {link}" if "Link" in response else link


def _is_markup(response: HttpResponse) -> bool:
    """The content type alone does not tell, because Django calls any response HTML unless told otherwise."""
    is_html = response.get("Content-Type", "").startswith("text/html") and "Content-Encoding" not in response
    return response.status_code == 200 and is_html and response.content.rstrip()[-1:] in (b"", b">")
