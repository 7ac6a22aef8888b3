"""The merchant's tasks in Chromium, under the demo's strict Content-Security-Policy."""

from datetime import timedelta

import pytest

from recommendations.models import MiningRun
from recommendations.runs import lease
from shop.models import Product
from tests.browsing import follow
from tests.recommendations.admin.pages import ROOT

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def page(page, admin_user):
    page.goto(f"/admin/login/?next={ROOT}")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("password")
    follow(page.get_by_role("button", name="Log in"))
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    return page


def open_tab(page, *names):
    page.goto(ROOT + "miningrun/")
    for name in names:
        follow(page.locator(".ab-tabs, .ab-subtabs").get_by_role("link", name=name, exact=True))


def choose(page, field, name):
    page.locator(f"#id_{field} + .select2").click()
    page.locator(".select2-container--open .select2-search__field").press_sequentially(name)
    page.locator(".select2-results__option--highlighted", has_text=name).click()


def show(page, field, name):
    """Choose a product in a form that is sent as soon as there is a choice."""
    with page.expect_navigation():
        choose(page, field, name)


def storefront(page, product):
    page.goto(product.get_absolute_url())
    return page.locator(".alsobought-item")


def test_a_blocked_rule_leaves_the_storefront_and_stays_away(page, tea_shop, spawn):
    spawn("celery", "-A", "shop", "worker", "--pool", "solo")
    tea = tea_shop["tea"]
    expect(storefront(page, tea).filter(has_text="honey")).not_to_have_count(0)

    open_tab(page, "Rules")
    page.get_by_label("Product", exact=True).fill("honey")
    follow(page.get_by_role("button", name="Search"))
    page.get_by_label("tea → honey", exact=True).check()
    follow(page.locator(".ab-toolbar").get_by_role("button", name="Block"))
    expect(page.locator(".messagelist")).to_contain_text("Blocked: tea → honey")
    expect(storefront(page, tea).filter(has_text="honey")).to_have_count(0)

    open_tab(page, "Overview")
    page.get_by_role("button", name="Mine now").click()
    page.get_by_role("button", name="Roll back to").wait_for(timeout=120_000)  # the page refreshes itself
    assert MiningRun.in_state("live").requested_by == "admin"
    expect(storefront(page, tea).filter(has_text="mug")).not_to_have_count(0)
    expect(storefront(page, tea).filter(has_text="honey")).to_have_count(0)


def test_preview_then_pin(page, tea_shop):
    open_tab(page, "Preview")
    show(page, "products", "tea")
    expect(page.locator("#shown")).to_contain_text("59% of orders with tea also had honey")
    follow(page.locator("#shown tr", has_text="lemon").get_by_role("button", name="Block here"))
    expect(page.locator("#filtered")).to_contain_text("lemon")

    follow(page.get_by_role("link", name="Pin a product here"))
    choose(page, "suggested", "soap")
    follow(page.get_by_role("button", name="Save", exact=True))
    follow(page.get_by_role("link", name="Showing"))
    expect(page.locator("#shown table", has_text="Our picks")).to_contain_text("Pinned for tea")

    show(page, "products", "bread")
    expect(page.locator("#shown")).to_contain_text("with bread also had butter")
    storefront(page, tea_shop["tea"])
    expect(page.locator(".alsobought-picks .alsobought-item").first).to_contain_text("soap")


def test_the_overview_fetches_the_most_suggested_products(page, tea_shop):
    page.goto(ROOT + "miningrun/")
    honey = page.locator("#most-suggested tr", has_text="honey")
    follow(honey.get_by_role("button", name="Never suggest"))
    expect(page.locator(".messagelist")).to_contain_text("Never suggested: honey")
    expect(page.get_by_role("heading", name="History of runs")).to_be_visible()
    expect(page.locator("#most-suggested")).to_contain_text("mug")
    expect(honey).to_have_count(0)


def test_ticking_the_page(page, tea_shop):
    page.goto(ROOT + "rule/?q=butter")
    page.get_by_label("Tick every rule on this page").check()
    follow(page.locator(".ab-toolbar").get_by_role("button", name="Approve"))
    expect(page.locator("#rules .ab-approve")).to_have_count(2)


def test_a_rows_button_keeps_the_place_in_the_list(page, tea_shop):
    page.set_viewport_size({"width": 1280, "height": 300})
    page.goto(ROOT + "rule/")
    last = page.locator("#rules tbody tr").last
    follow(last.get_by_role("button", name="Block"))
    expect(last.locator(".ab-block")).to_be_in_viewport()


def test_mine_now_is_offered_again_when_the_worker_dies(page):
    run = MiningRun.objects.create()
    assert lease.claim(run)
    page.reload()
    button = page.get_by_role("button", name="Mine now")
    expect(button).to_be_disabled()
    lease.renew(run, -timedelta(minutes=1))
    expect(button).to_be_enabled()


def test_pictures_lead_to_rules_and_names_stay_text(page, tea_shop):
    Product.objects.filter(name="honey").update(name="<script>")
    open_tab(page, "Rules", "Pictures")
    show(page, "product", "tea")
    follow(page.locator("#neighbourhood .ab-node", has_text="<script>").locator("circle"))
    expect(page.get_by_role("heading", name="Bought with <script>")).to_be_visible()
    follow(page.locator("#scatter a", has_text="with <script> also had tea").locator("circle"))
    expect(page.locator("#rules tbody tr")).to_have_count(1)
    expect(page.locator("#rules")).to_contain_text("100% of orders with <script> also had tea")
    page.go_back()
    page.locator("#neighbourhood .ab-edge:not(.ab-between)", has_text="also had tea").press("Enter")
    expect(page.locator("#rules")).to_contain_text("100% of orders with <script> also had tea")


def test_no_page_is_wider_than_a_phone(page, tea_shop):
    Product.objects.filter(name="honey").update(name="Honey" * 20)
    page.set_viewport_size({"width": 360, "height": 700})
    honey = tea_shop["honey"].pk
    run = f"miningrun/{MiningRun.objects.get().pk}/change/"
    for address in (
        "miningrun/",
        "miningrun/suggested/",
        run,
        "rule/",
        f"rule/preview/?products={honey}",
        "rule/pictures/",
        "rule/queue/",
        "pin/add/",
        "decision/",
        "boost/margin/",
    ):
        page.goto(ROOT + address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
        for chart in page.locator("svg.ab-chart :is(text, circle):visible").all():
            box = chart.bounding_box()
            assert 0 <= box["x"] <= 360 - box["width"], chart.text_content()
