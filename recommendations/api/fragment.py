"""The tags' HTML, for a page that is cached or that Django does not render."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request

from recommendations.api import parameters, schema
from recommendations.api.public import HEADERS, LookupView
from recommendations.host.undocumented import django_request
from recommendations.host.visitors import consents
from recommendations.serving import markup

MAY_REMEMBER = "<template data-alsobought-remember></template>"  # load.js looks for this


class FragmentParameters(parameters.PageParameters, parameters.ListParameters):
    limit = parameters.Count(required=False, help_text="The length of each shelf.")
    remember = serializers.BooleanField(
        required=False,
        allow_null=True,
        help_text="For load.js: `viewed` was stored in the browser, which needs the shopper's consent.",
    )


class FragmentView(LookupView):
    @schema.extend_schema(
        operation_id="recommendations_fragment",
        parameters=[FragmentParameters],
        responses={(200, "text/html"): OpenApiTypes.STR, 400: schema.BAD_REQUEST},
    )
    def get(self, request: Request) -> HttpResponse:
        """The HTML that the tags render, to put into a page. Empty if there is nothing to suggest."""
        asked = parameters.read(FragmentParameters, request)
        may_remember = asked.get("remember") and consents(request)
        if asked.get("remember") and not may_remember:
            asked["viewed"] = []
        answer, page = self.look_up_page(asked)
        placement = asked.get("placement")
        shelves = markup.page_values(answer, page, placement, in_cart="cart" in (page, placement))
        html = markup.template("shelves.html").render({"shelves": shelves}, django_request(request))
        return HttpResponse(html.strip() + (MAY_REMEMBER if may_remember else ""), headers=HEADERS)
