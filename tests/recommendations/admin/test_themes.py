"""The admin under django-unfold, Jazzmin and Grappelli, with the real packages, in Chromium."""

import pytest

from tests.browsing import follow
from tests.recommendations.admin.pages import ROOT
from tests.recommendations.admin.test_browser import choose
from tests.recommendations.admin.themes import SETTINGS
from tests.servers import free_port, is_listening, wait_until

expect = pytest.importorskip("playwright.sync_api").expect

NAVIGATION = {"unfold": "#nav-sidebar", "jazzmin": "#jazzy-sidebar", "grappelli": "#grp-navigation"}


@pytest.mark.parametrize("theme", SETTINGS)
def test_a_merchant_finds_the_tabs_and_buttons_and_pins(theme, spawn, browser, admin_user, tea_shop):
    port = free_port()
    hasher = "\nPASSWORD_HASHERS = ['django.contrib.auth.hashers.MD5PasswordHasher']"
    server = spawn(
        "manage.py", "runserver", "--noreload", f"127.0.0.1:{port}", settings=SETTINGS[theme] + hasher
    )
    wait_until(lambda: is_listening(port), explain=lambda: server.output)
    page = browser.new_page(base_url=f"http://127.0.0.1:{port}", viewport={"width": 1400, "height": 900})
    errors = []
    page.on("pageerror", errors.append)
    page.goto(f"/admin/login/?next={ROOT}miningrun/")
    page.fill("[name=username]", "admin")
    page.fill("[name=password]", "password")
    with page.expect_navigation():
        page.press("[name=password]", "Enter")

    mine = page.get_by_role("button", name="Mine now")
    assert mine.evaluate("button => button.scrollWidth <= button.clientWidth && button.clientWidth > 60")
    expect(mine).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
    expect(page.locator(NAVIGATION[theme])).to_be_in_viewport()

    for name in ("Rules", "Words and categories", "Results", "Experiments", "Preview", "Decisions"):
        follow(page.locator(".ab-tabs, .ab-subtabs").get_by_role("link", name=name, exact=True))
        expect(page.locator(".ab-admin nav [aria-current]", has_text=name).first).to_be_visible()
    follow(page.get_by_role("link", name="Pin on a product's page"))
    choose(page, "given", "bread")
    choose(page, "suggested", "soap")
    page.get_by_label("Until").fill("2999-12-24")
    follow(page.get_by_role("button", name="Save", exact=True))
    expect(page.locator("#decisions")).to_contain_text("Until 24 Dec 2999")

    page.get_by_label("Pinned: bread → soap").check()
    follow(page.get_by_role("button", name="Delete the ticked decisions"))
    follow(page.get_by_role("button", name="Yes"))
    expect(page.get_by_text("Nothing has been decided yet")).to_be_visible()
    assert not errors
