import re
import secrets
from http.client import HTTPConnection

import pytest

from tests.servers import free_port


@pytest.fixture
def production():
    return {
        "DJANGO_SETTINGS_MODULE": "shop.settings_production",
        "SECRET_KEY": secrets.token_urlsafe(48),
        "ALLOWED_HOSTS": "127.0.0.1",
    }


def test_they_pass_the_deployment_checks(spawn, production):
    assert spawn("manage.py", "check", "--deploy", "--fail-level", "WARNING", env=production).wait() == 0


@pytest.mark.parametrize("name", ["SECRET_KEY", "ALLOWED_HOSTS"])
def test_they_refuse_to_start_without(spawn, production, name):
    child = spawn("gunicorn", "--check-config", "shop.wsgi", env=production | {name: ""})
    assert child.wait_for(f"Set the environment variable {name}").wait() != 0


def test_gunicorn_serves_pages_and_static_files_behind_a_proxy(spawn, production):
    assert spawn("manage.py", "collectstatic", "--no-input", env=production).wait() == 0
    address = f"127.0.0.1:{free_port()}"
    spawn("gunicorn", "shop.wsgi", "--bind", address, "--no-control-socket", env=production).wait_for(
        "Booting"
    )

    def get(path, scheme="https"):
        connection = HTTPConnection(address)
        connection.request("GET", path, headers={"X-Forwarded-Proto": scheme})
        return connection.getresponse()

    assert get("/", scheme="http").headers["Location"] == f"https://{address}/"
    stylesheet = re.search(r'"(/static/shop/frame\.\w+\.css)"', get("/").read().decode())[1]
    assert get(stylesheet).status == 200
