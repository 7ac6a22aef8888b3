"""The back office, run under gunicorn as the manual says, beside a shop that has no admin."""

import os
import re
import subprocess
import sys
from html import unescape
from http.cookiejar import CookieJar, DefaultCookiePolicy
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest
from django.db import connection

from recommendations.models import Decision
from recommendations.suggestions import suggest
from tests.children import ROOT
from tests.hosts.headless_shop.conftest import PASSWORD
from tests.servers import free_port, is_listening, wait_until

ENVIRONMENT = {**os.environ, "DJANGO_SETTINGS_MODULE": "tests.hosts.headless_shop.backoffice_settings"}
APPLICATION = "django.core.wsgi:get_wsgi_application()"
OVERVIEW = "/admin/recommendations/miningrun/"
SIGN_IN = "/admin/login/"


@pytest.fixture(scope="module")
def address(django_db_setup):
    port = free_port()
    command = ["gunicorn", "--no-control-socket", f"--bind=127.0.0.1:{port}", APPLICATION]
    with subprocess.Popen([sys.executable, "-m", *command], cwd=ROOT, env=ENVIRONMENT) as server:
        try:
            wait_until(lambda: server.poll() is not None or is_listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


class Browser:
    """Like a real one, it sends secure cookies over plain HTTP to this machine."""

    def __init__(self, address):
        self.address = address
        self.cookies = CookieJar(DefaultCookiePolicy(secure_protocols=["http"]))
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies))

    def open(self, path, form=None):
        try:
            response = self._opener.open(self.address + path, form and urlencode(form).encode(), timeout=60)
        except HTTPError as error:
            response = error
        with response:
            self.status, self.text = response.status, response.read().decode()
            self.path = response.url.removeprefix(self.address).partition("?")[0]
        return self

    def submit(self, path, **form):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.open(path).text)[1]
        return self.open(path, {"csrfmiddlewaretoken": token, **form})

    def sign_in(self, role, password=PASSWORD):
        return self.submit(SIGN_IN, username=f"{role}@example.com", password=password, next=OVERVIEW)


@pytest.fixture
def visitor(address, users, products):
    return Browser(address)


def manage(*arguments):
    command = [sys.executable, "-m", "django", *arguments]
    return subprocess.run(command, cwd=ROOT, env=ENVIRONMENT, capture_output=True, text=True)


def test_every_page_opens_with_its_styles_and_scripts(visitor):
    visitor.sign_in("merchant")
    waiting, kinds = [OVERVIEW], set()
    for path in waiting:
        kind = re.sub(r"\d+|=[^&]*", "", path)
        if kind not in kinds and kind.count("&") <= 1:
            kinds.add(kind)
            assert visitor.open(path).status == 200, path
            links = re.findall(r'<(?:a|link|script) [^>]*(?:href|src)="([/?][^"#]*)"', visitor.text)
            waiting += [urljoin(path, unescape(link)) for link in links]
    assert {"/admin/recommendations/rule/preview/", "/static/admin/css/base.css"} <= kinds


def test_a_decision_reaches_the_shop_and_leaves_nothing_else_in_its_database(visitor, products, users):
    tables = connection.introspection.table_names()
    visitor.sign_in("merchant").submit(
        "/admin/recommendations/hiddenproduct/add/", suggested=products["honey"].pk
    )
    assert visitor.status == 200
    assert Decision.objects.get().decided_by == "merchant@example.com"
    assert products["honey"] not in [each.product for each in suggest(products["tea"])]
    assert connection.introspection.table_names() == tables
    users["merchant"].delete()


def test_only_staff_with_the_right_password_get_in(visitor, users):
    assert visitor.open(OVERVIEW).path == SIGN_IN
    assert visitor.sign_in("merchant", "wrong").path == SIGN_IN
    assert visitor.sign_in("customer").path == SIGN_IN
    assert visitor.sign_in("merchant").path == OVERVIEW
    assert all(cookie.secure for cookie in visitor.cookies if cookie.name.startswith("backoffice"))
    users["merchant"].permissions.clear()
    assert visitor.open(OVERVIEW).path == SIGN_IN


def test_a_copy_of_the_cookie_is_of_no_use_after_signing_out(visitor):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', visitor.sign_in("merchant").text)[1]
    other = Browser(visitor.address)
    for cookie in visitor.cookies:
        other.cookies.set_cookie(cookie)
    assert other.open(OVERVIEW).path == OVERVIEW
    visitor.open("/admin/logout/", {"csrfmiddlewaretoken": token})
    assert other.open(OVERVIEW).path == SIGN_IN


def test_the_shop_decides_what_each_member_of_staff_may_do(visitor):
    assert visitor.sign_in("analyst").path == OVERVIEW
    assert visitor.open("/admin/recommendations/hiddenproduct/add/").status == 403


def test_guessing_a_password_is_cut_short(visitor, users):
    users["merchant"].email = "guessed@example.com"
    users["merchant"].save()
    for _ in range(10):
        assert "too many" not in visitor.sign_in("guessed", "wrong").text
    assert "too many" in visitor.sign_in("guessed").text
    assert visitor.sign_in("analyst").path == OVERVIEW


def test_nothing_of_the_shop_is_served_and_no_account_can_be_changed(visitor):
    visitor.sign_in("merchant")
    for path in ("/api/recommendations/", "/admin/password_change/", "/admin/headless_shop/user/"):
        assert visitor.open(path).status == 404


def test_it_passes_the_checks_and_refuses_to_migrate(transactional_db):
    assert "no issues" in manage("check").stdout
    assert "with the shop's settings" in manage("migrate").stderr
