"""Upgrade a working install of each released version, as its developer would: pip, then `migrate`."""

import os
import subprocess
import tomllib
import venv

import pytest

from tests.children import ROOT
from tests.packaging.project import Project

pytestmark = pytest.mark.skipif(
    os.environ.get("ALSOBOUGHT_TEST_INSTALL") != "1",
    reason="downloads packages into new environments: set ALSOBOUGHT_TEST_INSTALL=1",
)

RELEASES = {"0.1.0": "8f4bf8d", "0.2.0": "88a6f9b"}
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]

# Products get their keys in this order.
TEA, HONEY, LEMON, BREAD, BUTTER, SOAP = range(1, 7)
BASKETS = [
    *[["tea", "honey"]] * 4,
    *[["tea", "lemon"]] * 3,
    ["tea"],
    *[["bread", "butter"]] * 6,
    *[["bread"]] * 2,
    *[["soap"]] * 8,
] * 3
DECIDE = f"""
from recommendations import decisions

decisions.block({TEA}, {LEMON}, by="merchant")
decisions.pin({BREAD}, {SOAP}, by="merchant")
"""
PRINT_RUNS = """
from recommendations.models import MiningRun

print(list(MiningRun.objects.order_by("pk").values_list("pk", "state", "rule_count")))
"""


def manage(project, code):
    return project.run("python manage.py shell --verbosity 0 -c", code)


def served(project):
    """What the rules and decisions put on each product's page. How a list is filled up may change."""
    with project.serving() as get:
        assert 'href="/products/2/">honey</a>' in get(f"/products/{TEA}/")
        lists = {key: get(f"/api/recommendations/?product={key}")["results"] for key in range(TEA, SOAP + 1)}
    assert LEMON not in [each["product"]["id"] for each in lists[TEA]]
    return {
        key: [
            (each["product"]["name"], each["source"], each["confidence"])
            for each in results
            if each["source"] in ("rule", "pinned")
        ]
        for key, results in lists.items()
    }


@pytest.mark.parametrize("commit", RELEASES.values(), ids=RELEASES)
def test_an_upgraded_shop_serves_the_same_before_its_next_run(commit, wheel, tmp_path_factory):
    release = tmp_path_factory.mktemp("release")
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, release], check=True)
    subprocess.run(["git", "-C", release, "checkout", "--quiet", commit], check=True)
    environment = tmp_path_factory.mktemp("environment")
    venv.create(environment, with_pip=True)
    project = Project(tmp_path_factory.mktemp("project"), environment / "bin", without=["NUMBA_"])
    project.run("pip install", release)

    project.start_example_shop()
    project.place_orders(BASKETS)
    project.follow(release / "README.md", "Add it to your shop")
    manage(project, DECIDE)
    before, runs = served(project), manage(project, PRINT_RUNS)
    assert before[TEA] == [("honey", "rule", 0.5)]
    assert before[BREAD] == [("soap", "pinned", None), ("butter", "rule", 0.75)]

    # Without --upgrade or --force-reinstall, pip replaces a package only if its version differs.
    project.run("pip install", wheel)
    assert f"Version: {VERSION}\n" in project.run("pip show django-alsobought")
    assert "recommendations." in project.run("python manage.py migrate")
    assert "no issues" in project.run("python manage.py check")
    project.run("python manage.py makemigrations --check")
    assert served(project) == before
    assert manage(project, PRINT_RUNS) == runs

    project.place_orders(BASKETS)
    project.run("python manage.py mine_rules")
    assert "(2, 'live'" in manage(project, PRINT_RUNS)
    assert served(project) == before
