"""What must hold on all of the merchant's pages."""

import re
from copy import deepcopy

import django
import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission
from django.core.serializers import serialize
from django.utils import timezone

from recommendations import decisions
from recommendations.models import DailyTotal, Decision, HiddenProduct, MiningRun, Pin, Review, Rule
from recommendations.runs.pipeline import mine
from shop.models import Product
from tests.recommendations.admin.pages import ROOT, subject, text

LISTS = ["miningrun/", "rule/", "rule/preview/", "rule/pictures/", "decision/", "boost/margin/"]
LISTS += ["rule/queue/", "rule/categories/", "miningrun/suggested/"]
MARKUP = "<script>alert('\"{0}%s')</script>"


@pytest.fixture
def pages(tea_shop, place_orders):
    """Every address that shows something, on a shop with two runs and a decision of each kind."""
    tea, honey = tea_shop["tea"], tea_shop["honey"]
    place_orders([["tea", "scone"]] * 9)
    live = mine()
    decisions.pin(tea, honey)
    decisions.approve(tea, honey)
    decisions.hide(tea_shop["mug"])
    decisions.hide_category(MARKUP)
    DailyTotal.objects.create(day=timezone.localdate(), placement=MARKUP, source="rule", clicks=1500)
    stored = [f"{m._meta.model_name}/{m.objects.get().pk}/change/" for m in (Pin, HiddenProduct, Review)]
    return [
        *LISTS,
        *stored,
        "dailytotal/",
        f"miningrun/{live.pk}/change/",
        f"rule/?product={tea.pk}",
        f"rule/?rule={subject(tea, honey)}",
        f"rule/preview/?products={tea.pk}",
        f"rule/preview/?products={tea.pk}&products={honey.pk}",
        f"rule/pictures/?product={tea.pk}",
    ]


@pytest.fixture
def viewer(staff):
    views = Permission.objects.filter(content_type__app_label="recommendations", codename__startswith="view_")
    return staff(*views.values_list("codename", flat=True))


def everything():
    return [
        serialize("json", model.objects.all()) for model in (Decision, MiningRun, Rule, DailyTotal, LogEntry)
    ]


def test_an_empty_shop(merchant):
    for page in [
        *LISTS,
        "dailytotal/",
        "pin/add/",
        "review/add/",
        "categorydecision/add/",
        "hiddenproduct/add/",
        "boost/add/",
    ]:
        assert merchant.get(page).status_code == 200


def test_names_stay_text_and_nothing_is_inline(merchant, pages):
    Product.objects.exclude(name="honey").update(name=MARKUP)
    Product.objects.filter(name="honey").update(name="=1+1")
    for page in pages:
        source = merchant.get(page).text
        assert not re.search(
            r"<script(?![^>]* src=)|<style| style=| on\w+=|(src|href)=\"(https?:)?//", source
        )
        nameless = ("rule/preview/", "rule/categories/", "miningrun/", "boost/margin/")
        assert page in nameless or "&lt;script&gt;alert" in source, page
    cells = {cell for line in merchant.export("rule/") for cell in line}
    assert {"'=1+1", MARKUP} <= cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_deleted_products_break_no_page(merchant, pages, tea_shop):
    for gone in (Product.objects.filter(name__in=["honey", "mug"]), Product.objects.all()):
        gone.delete()
        assert all(merchant.get(page).status_code == 200 for page in pages)
    assert f"Deleted product ({tea_shop['tea'].pk})" in merchant.text("rule/")
    assert merchant.export("rule/")[1][0].startswith("Deleted product")


def test_numbers_in_links_and_drawings_ignore_the_locale(merchant, pages, settings):
    settings.LANGUAGE_CODE, settings.USE_THOUSAND_SEPARATOR = "de", True
    for page in pages:
        assert not re.findall(
            r' (?:c?[xy]|d|value|transform|stroke-width)="[^"]*\d,\d', merchant.get(page).text
        )
    assert "58,8%" in merchant.text("rule/", run="previous")
    assert 'class="ab-day"' in merchant.get("dailytotal/").text


def test_view_only_staff_see_everything_and_no_button(viewer, pages):
    for page in pages:
        response = viewer.get(page)
        assert response.status_code == 200
        assert not re.search(
            r'Mine now|Roll back|name="(approve|block|block_category|undo|hide|action|_save)"|<style',
            response.text,
        )
    assert "Pinned: tea → honey" in viewer.text(pages[len(LISTS)])


@pytest.mark.slow
def test_view_only_staff_change_nothing_by_any_address(viewer, pages, tea_shop):
    held, queued = (MiningRun.objects.create(state=state) for state in ("held", "queued"))
    rule = subject(tea_shop["tea"], tea_shop["honey"])
    form = {"given": tea_shop["bread"].pk, "suggested": tea_shop["soap"].pk, "position": 1, "kind": "block"}
    bulk = {
        "action": "delete_selected",
        "_selected_action": list(Decision.objects.values_list("pk", flat=True)),
    }
    bodies = [{"block": rule}, {"undo": Review.objects.get().stamp}, {"action": "approve", "selected": rule}]
    bodies += [
        {"hide": subject(tea_shop["soap"])},
        {"block_category": "|a|b|"},
        {"power": "0.5"},
        form | {"post": "yes"},
        bulk | {"post": "yes"},
    ]
    addresses = [
        *pages,
        *(page.replace("/change/", "/delete/") for page in pages if "/change/" in page),
        *(f"{model}/add/" for model in ("pin", "review", "hiddenproduct", "rule", "miningrun", "dailytotal")),
        "miningrun/mine/",
        f"miningrun/{held.pk}/confirm/",
        f"miningrun/{held.pk}/discard/",
        f"miningrun/{queued.pk}/cancel/",
        f"miningrun/{MiningRun.in_state('previous').pk}/rollback/",
    ]
    before = everything()
    for address in addresses:
        for body in bodies:
            viewer.client.post(ROOT + address, body)
    assert everything() == before


def test_nobody_edits_rules_runs_or_totals_by_hand(merchant, pages):
    before = everything()
    for model in (Rule, MiningRun, DailyTotal):
        name, pk = model._meta.model_name, model.objects.first().pk
        merchant.post(f"{name}/", action="delete_selected", _selected_action=pk, post="yes")
        for address in ("add/", f"{pk}/change/", f"{pk}/delete/"):
            merchant.post(f"{name}/{address}", post="yes", state="live", count=1, clicks=1)
    for address in ("mine/", f"{MiningRun.in_state('previous').pk}/rollback/"):
        assert merchant.get(f"miningrun/{address}").status_code == 405
    assert everything() == before


def test_other_staff_see_nothing(staff, pages):
    outsider = staff("view_product")
    for page in [*pages, "rule/products/", "rule/?export=1", "dailytotal/?export=1", "miningrun/progress/"]:
        assert outsider.get(page).status_code == 403, page


def test_each_permission_opens_its_own_tab(staff, pages):
    pinner = staff("view_pin", "add_pin")
    assert [tab["label"] for tab in pinner.get("pin/").context["tabs"]] == ["Decisions"]
    assert [str(row.decision) for row in pinner.get("decision/").context["rows"]] == ["Pinned: tea → honey"]
    assert pinner.get("rule/products/", term="tea").json()["results"]
    assert "http-equiv" not in pinner.get("").text
    run = f"miningrun/{MiningRun.in_state('live').pk}/change/"
    assert "scone" not in text(staff("view_miningrun").get(run))
    assert staff("view_miningrun").get("miningrun/suggested/").status_code == 403
    assert "most pages" not in staff("view_miningrun").text("miningrun/")
    assert "scone" in text(staff("view_miningrun", "view_rule").get(run))


def test_the_admin_needs_neither_numba_nor_pyarrow(spawn):
    check = "import sys; print('loaded', {'numba', 'pyarrow', 'recommendations.admin'} & set(sys.modules))"
    spawn("manage.py", "shell", "-c", check).wait_for("loaded {'recommendations.admin'}")


@pytest.mark.skipif(django.VERSION < (6, 1), reason="Django's own admin carries the nonce since 6.1")
def test_every_script_and_style_carries_the_csp_nonce(merchant, pages, settings):
    from django.utils.csp import CSP

    settings.SECURE_CSP = {"script-src": [CSP.NONCE], "style-src": [CSP.NONCE]}
    others = [name for name in settings.MIDDLEWARE if "content_security_policy" not in name]
    settings.MIDDLEWARE = ["django.middleware.csp.ContentSecurityPolicyMiddleware", *others]
    [engine] = deepcopy(settings.TEMPLATES)
    engine["OPTIONS"]["context_processors"].append("django.template.context_processors.csp")
    settings.TEMPLATES = [engine]
    for page in [*pages, "pin/add/", "experiment/"]:
        response = merchant.get(page)
        nonce = re.search("'nonce-(.*?)'", response["Content-Security-Policy"])[1]
        tags = re.findall("<script[^>]*>|<link[^>]*stylesheet[^>]*>", response.text)
        assert any("admin.js" in tag for tag in tags)
        assert [tag for tag in tags if f'nonce="{nonce}"' not in tag] == [], page
