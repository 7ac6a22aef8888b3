import subprocess
import sys

import pytest
from django.core.management import call_command

from recommendations import decisions


def test_the_schema_is_valid_and_has_no_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/recommendations/batch/" in (tmp_path / "schema.yaml").read_text()


def test_schemathesis_finds_no_fault(live_server, tea_shop, admin_client, tmp_path):
    decisions.pin(tea_shop["tea"], tea_shop["soap"])  # for the addresses that take a decision's id
    session, csrf = admin_client.cookies["sessionid"].value, "a" * 32
    checks = "not_a_server_error,response_schema_conformance,content_type_conformance"
    arguments = [
        *(
            "run",
            f"{live_server.url}/api/schema/?format=json",
            "--include-path-regex",
            "recommendations|rules|runs|decisions|preview",
        ),
        *("--checks", checks, "--header", f"Cookie: sessionid={session}; csrftoken={csrf}"),
        *("--header", f"X-CSRFToken: {csrf}"),
        # On a connection that is kept open, Django's test server takes 40 ms longer over each answer.
        *("--header", "Connection: close"),
        *("--request-timeout", "60", "--suppress-health-check", "too_slow"),
        *("--phases", "coverage,fuzzing", "--max-examples", "25", "--seed", "1"),
    ]
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", *arguments]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    "schema_class",
    [None, "rest_framework.schemas.coreapi.AutoSchema", "rest_framework.schemas.openapi.AutoSchema"],
)
def test_the_api_works_under_any_default_schema_class(spawn, schema_class):
    code = (
        "from django.test import Client;"
        "print('status', Client(SERVER_NAME='localhost').get('/api/recommendations/').status_code)"
    )
    settings = f"REST_FRAMEWORK['DEFAULT_SCHEMA_CLASS'] = {schema_class!r}; ROOT_URLCONF = 'tests.hosts.urls'"
    spawn("manage.py", "shell", "-c", code, settings=settings).wait_for("status 200")
