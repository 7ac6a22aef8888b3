"""Follow the manual in a new project, with the environment that runs these tests."""

import re
import sysconfig

import pytest

from tests.packaging.project import Project
from tests.packaging.readme import follow_the_readme

TUTORIAL = "docs/tutorial.md"
PASSWORD = "only-for-this-test"
ADD_MERCHANT = f"""
from django.contrib.auth.models import User

User.objects.create_superuser("merchant", password={PASSWORD!r})
"""
RENDER_HOME_FOR_A_CUSTOMER = """
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.template.loader import render_to_string
from store.models import Order

request = HttpRequest()
request.user = User.objects.create_user("shopper")
Order.objects.create(user=request.user).lines.create(product_id=1)
print(render_to_string("store/home.html", request=request))
"""


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, sysconfig.get_path("scripts"))


def shelves_on(page):
    """The names of the products under each heading."""
    _, *parts = re.split(r'<h2 class="alsobought-heading">(.*?)</h2>', page)
    return {
        heading: re.findall(r'class="alsobought-link"[^>]*>(.*?)</a>', products)
        for heading, products in zip(parts[::2], parts[1::2], strict=True)
    }


def csrf_field(page):
    return {"csrfmiddlewaretoken": re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[1]}


@pytest.mark.slow
def test_the_readme_and_the_how_to_work_in_a_new_project(project):
    follow_the_readme(project)
    home = shelves_on(project.run("python manage.py shell -c", RENDER_HOME_FOR_A_CUSTOMER))
    assert home["Buy it again"] == ["tea"]
    assert "honey" in home["Picked for you"]

    project.follow("docs/integration.md", "Templates")
    project.follow("docs/integration.md", "When rules are published")
    project.follow("docs/api.md", "Products in the API")
    project.follow("docs/tracking.md", "Set it up")
    assert project.run("python manage.py mine_rules --force --verbosity 0") == ""
    with project.serving() as get:
        best = get("/api/recommendations/?product=1")["results"][0]
        assert best["product"] == {"id": 2, "name": "honey", "price": "1.00"}
        page = get("/products/1/")
        assert "honey</a> <b>1.00</b>" in page
        assert "data-alsobought=" in page


@pytest.mark.slow
def test_the_tutorial_shows_what_it_says(project):
    for step in ("1. Make a shop", "2. Stock it", "3. Show suggestions"):
        project.follow(TUTORIAL, step)
    with project.serving() as get:
        sencha = shelves_on(get("/products/1/"))
        assert set(sencha["Similar products"]) == {"Jasmine green tea", "Gunpowder green tea"}
        assert "Frequently bought together" not in sencha

        project.follow(TUTORIAL, "4. Learn a rule from orders")
        sencha = shelves_on(get("/products/1/"))
        assert sencha["Frequently bought together"] == ["Sencha green tea", "Heather honey"]
        assert shelves_on(get("/products/8/"))["You may also like"][0] == "Hand grinder"

        project.run("python manage.py shell -c", ADD_MERCHANT)
        account = {"username": "merchant", "password": PASSWORD}
        get("/admin/login/?next=/admin/", account | csrf_field(get("/admin/login/")))
        address = "/admin/recommendations/rule/preview/?products=1"
        preview = get(address)
        button = re.search(r'(?s)>Heather honey</a>.*?name="block" value="([^"]+)">Block here', preview)
        get(address, {"block": button[1]} | csrf_field(preview))
        assert "Heather honey" not in get("/products/1/")

        project.run("python manage.py mine_rules --force")
        assert "Heather honey" not in get("/products/1/")
