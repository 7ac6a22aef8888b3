import json
import re
import signal
import socket
import subprocess
from urllib.request import urlopen

import pytest

from tests.children import ROOT
from tests.servers import free_port, is_listening, wait_until


@pytest.fixture
def demo(spawn, tmp_path):
    """Start the demo as a new user has it: no service, and a state folder that is empty at first."""
    alone = {"SHOP_STATE_DIR": str(tmp_path / "var"), "DATABASE_URL": "", "REDIS_URL": ""}
    return lambda *arguments, **env: spawn("shop.demo", *arguments, env=alone | env)


def printed(child, pattern):
    return re.search(pattern, child.output)[1]


def first_suggestion(child):
    with urlopen(printed(child, r"API +(\S+)")) as response:
        return json.load(response)["results"][0]["product"]["name"]


def interrupt(child):
    child.signal(signal.SIGINT)
    assert child.wait() == 0
    # Python's own resource tracker ends a moment after the process that started it.
    wait_until(lambda: not still_running(child.pid), explain=lambda: still_running(child.pid))


def still_running(group):
    table = subprocess.check_output(["ps", "-A", "-o", "pgid=,stat=,args="], text=True)
    rows = (line.split(maxsplit=2) for line in table.splitlines())
    return [row for row in rows if int(row[0]) == group and not row[1].startswith("Z")]


def test_it_serves_mines_stops_and_keeps_each_set_of_orders_apart(demo, tmp_path):
    port = free_port()
    first = demo("--port", port).wait_for("Ctrl-C", timeout=300)
    assert "Generated 20,000 synthetic orders" in first.output
    assert first_suggestion(first) in {"Beer", "Baby wipes"}
    assert printed(first, r"Sign in .* user: (\S+)") == "shopper"
    worker_log = tmp_path / "var" / "worker.log"
    wait_until(lambda: "succeeded" in worker_log.read_text(), explain=worker_log.read_text)
    assert demo("--port", free_port()).wait_for("already running").wait() == 1
    interrupt(first)
    assert not is_listening(port)

    orders = tmp_path / "my orders.csv"
    orders.write_text("tea,scones\nrice,beans,limes\nsoap\n" * 10)
    real = demo("--port", port, "--orders", orders).wait_for("Ctrl-C")
    assert first_suggestion(real) in {"tea", "scones", "rice", "beans", "limes"}
    assert "from 30 orders" in real.output
    interrupt(real)

    again = demo("--port", port).wait_for("Ctrl-C")
    assert "Nothing has changed" in again.output
    assert printed(again, r"password: (\S+)") == printed(first, r"password: (\S+)")
    interrupt(again)


def test_a_busy_port_is_named(demo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert demo("--port", port).wait_for(f"Cannot use port {port}: Address already in use").wait() == 1


def test_a_missing_file_is_named(demo):
    assert (
        demo("--port", free_port(), "--orders", "absent.csv").wait_for("Cannot read absent.csv").wait() == 1
    )


def test_make_refuses_an_old_python(tmp_path):
    old = tmp_path / "python"
    old.write_text('#!/bin/sh\n[ "$1" = --version ] && echo Python 3.9.2\n')
    old.chmod(0o700)
    command = ["make", "demo", f"PYTHON={old}", f"VENV={tmp_path / 'venv'}"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode != 0
    assert f"Python 3.11 or newer is needed; {old} is Python 3.9.2" in done.stdout
