"""Waiting for what a browser does in the background."""

from recommendations.models import Click
from recommendations.tracking.clicks import COOKIE
from tests.servers import wait_until


def follow(control):
    """Click a link or a button, and wait until the page that it opens has loaded with its scripts.

    After a plain `click()`, the next step may meet the old page, or a new one that is only half there.
    """
    with control.page.expect_navigation():
        control.click()


def wait_for_clicks(page, count=1):
    """Wait until the shop has stored so many clicks on suggestions, and the browser has their cookie."""
    wait_until(lambda: Click.objects.count() == count)
    wait_until(lambda: any(cookie["name"] == COOKIE for cookie in page.context.cookies()))
