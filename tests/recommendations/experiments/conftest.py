import re

import pytest
from django.test import Client

from recommendations.experiments import lifecycle
from recommendations.models import Experiment, Visitor


def open_page(client, address, **options):
    """As a browser does: it also loads what the `Link` header asks for."""
    response = client.get(address, **options)
    for preloaded in re.findall("<(.*?)>; rel=preload", response.get("Link", "")):
        client.get(preloaded)
    return response


@pytest.fixture
def start(db):
    """Start an experiment: `start(holdout="bestsellers")`."""
    return lambda **fields: lifecycle.start(Experiment(name="Test", **fields))


@pytest.fixture
def visit():
    """A new visitor of one group, who has opened one page: `visit("/", held_out=True)`."""

    def until_in_group(address, held_out):
        for _ in range(100):
            client = Client()
            open_page(client, address)
            number = client.cookies["alsobought_visitor"].value.split("-")[1]
            if Visitor.objects.get(pk=number).held_out == held_out:
                return client
            Visitor.objects.filter(pk=number).delete()
        pytest.fail("Nobody joins that group.")

    return until_in_group
