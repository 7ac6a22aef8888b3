"""Read the admin's pages as a merchant does."""

import csv
import html
import re
from io import StringIO
from urllib.parse import urlencode

from django.utils.html import strip_tags

from recommendations.models import RuleKey
from recommendations.suggestions import suggest

ROOT = "/admin/recommendations/"


class Merchant:
    def __init__(self, client):
        self.client = client

    def get(self, page, /, **query):
        return self.client.get(ROOT + page, query, follow=True)

    def post(self, page, query=None, **data):
        return self.client.post(f"{ROOT}{page}?{urlencode(query or {}, doseq=True)}", data, follow=True)

    def text(self, page, /, **query):
        return text(self.get(page, **query))

    def rules(self, **query):
        """The listed rules, as "tea → honey"."""
        response = self.get("rule/", **query)
        assert not response.context["filters"].errors
        return [row.label for row in response.context.get("rows", [])]

    def form(self, page, /, **query):
        """The hidden fields of the page's POST form, as a browser would send them later."""
        return hidden_fields(self.get(page, **query))

    def export(self, page, /, **query):
        content = b"".join(self.get(page, export=1, **query).streaming_content)
        return list(csv.reader(StringIO(content.decode("utf-8-sig"), newline="")))


def text(response):
    assert response.status_code == 200
    spaced = re.sub("</(td|th|dt|dd|span)>|<small>", " ", response.text)
    return " ".join(html.unescape(strip_tags(spaced)).split())


def hidden_fields(response):
    fields = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', response.text)
    return {name: html.unescape(value) for name, value in fields}


def subject(*products):
    """What a form calls the rule from the first products to the last."""
    *antecedent, consequent = (str(product.pk) for product in products)
    return str(RuleKey(tuple(antecedent), consequent))


def suggested(*products, **options):
    return [suggestion.product.name for suggestion in suggest(products, **options)]
