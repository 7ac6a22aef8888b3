"""Throwaway PostgreSQL, MariaDB and Redis servers on loopback, for tests and benchmarks.

    with postgresql() as server:
        connect(server.url)

Each keeps its data in a temporary folder, which goes when the block ends.
"""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

URLS = {
    "postgresql": "postgresql://shop@127.0.0.1:{port}/shop",
    "mariadb": "mysql://root@127.0.0.1:{port}/shop",
    "redis": "redis://127.0.0.1:{port}/0",
}
AS_ROOT = os.geteuid() == 0


class NotInstalled(Exception):
    pass


@dataclass(frozen=True)
class Server:
    url: str
    port: int
    pid: int


def find_program(*names):
    """The first of these programs on PATH, or in the folders where Debian keeps servers."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", *map(str, debian)])
    for name in names:
        if found := shutil.which(name, path=folders):
            return found
    raise NotInstalled(f"{names[0]} is not installed")


def free_port():
    """A port that the system will give nobody else for a minute, so that a server has time to take it.

    A connection that has just been closed keeps its port from all but those who ask for it by number.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, timeout=60, explain=lambda: ""):
    """Return the first true value of `condition()`, or raise TimeoutError with `explain()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {timeout} s. {explain()}")
        time.sleep(0.05)
    return value


@contextmanager
def redis(port=None):
    port = port or free_port()
    command = [find_program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with tempfile.TemporaryDirectory() as folder, _serve("redis", port, command, cwd=folder) as server:
        yield server


@contextmanager
def postgresql(port=None, durable=True, autovacuum=True):
    """A server with an empty database. `durable=False` skips fsync: fine for tests, unfair in a benchmark."""
    port = port or free_port()
    programs = Path(find_program("initdb")).resolve().parent
    address = ["-h", "127.0.0.1", "-p", str(port)]
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder}
        if AS_ROOT:  # PostgreSQL refuses to run as root
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
        _run(
            [programs / "initdb", "-U", "shop", "-A", "trust", "-E", "UTF8", "--locale=C", "-N", "."],
            **options,
        )
        command = [programs / "postgres", "-D", ".", "-k", "", *address, *([] if durable else ["-F"])]
        command += ["-c", f"autovacuum={autovacuum}"]
        with _serve("postgresql", port, command, stop=signal.SIGQUIT, **options) as server:
            wait_until(lambda: subprocess.call([programs / "pg_isready", "-q", "-U", "shop", *address]) == 0)
            _run([programs / "createdb", "-U", "shop", *address, "shop"])
            yield server


@contextmanager
def mariadb(port=None, durable=True):
    """A server with an empty database, and the time zones that Django needs to truncate dates."""
    port = port or free_port()
    install, daemon = find_program("mariadb-install-db"), find_program("mariadbd")
    with tempfile.TemporaryDirectory() as folder:
        common = ["--no-defaults", f"--datadir={folder}/data", *(["--user=root"] if AS_ROOT else [])]
        _run([install, *common, "--auth-root-authentication-method=normal", "--skip-test-db"])
        command = [
            daemon,
            *common,
            f"--port={port}",
            f"--socket={folder}/socket",
            "--bind-address=127.0.0.1",
            "--character-set-server=utf8mb4",
            f"--innodb-flush-log-at-trx-commit={int(durable)}",
        ]
        with _serve("mariadb", port, command, cwd=folder) as server:
            client = [
                find_program("mariadb"),
                "--no-defaults",
                f"--socket={folder}/socket",
                "-uroot",
                "mysql",
            ]
            wait_until(Path(folder, "socket").exists)
            zones = _run([find_program("mariadb-tzinfo-to-sql"), "/usr/share/zoneinfo"])
            _run(client, input=f"CREATE DATABASE shop; {zones}")
            yield server


def _run(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@contextmanager
def _serve(kind, port, command, stop=signal.SIGKILL, **options):
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log, **options) as process,
    ):
        try:
            wait_until(lambda: process.poll() is not None or is_listening(port))
            if process.poll() is not None:
                raise RuntimeError(f"{kind} did not start:\n{Path(log.name).read_text()}")
            yield Server(URLS[kind].format(port=port), port, process.pid)
        finally:
            process.send_signal(signal.SIGCONT)  # a test may have frozen it
            process.send_signal(stop)
