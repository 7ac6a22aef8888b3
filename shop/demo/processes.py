"""The demo's web server, worker and beat, started and stopped together."""

import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.management import CommandError

from shop.state import state_folder

HOST = "127.0.0.1"
GRACE_SECONDS = 5

Processes = dict[str, subprocess.Popen[bytes]]


def commands(port: int) -> dict[str, str]:
    return {
        "web": f"gunicorn shop.wsgi --bind {HOST}:{port} --workers 1 --threads 8 "
        "--graceful-timeout 1 --no-control-socket",
        "worker": "celery -A shop worker --pool solo --loglevel info",
        "beat": "celery -A shop beat --loglevel info",
    }


def log_of(name: str) -> Path:
    return state_folder() / f"{name}.log"


@contextmanager
def running(port: int) -> Iterator[Processes]:
    """Start all three, enter once the web server listens, and stop them on the way out."""
    processes: Processes = {}
    try:
        for name, command in commands(port).items():
            with log_of(name).open("w") as log:
                arguments = [sys.executable, "-u", "-m", *command.split()]
                processes[name] = subprocess.Popen(arguments, stdout=log, stderr=log)
        while not _is_listening(port):
            _pause_if_alive(processes)
        yield processes
    finally:
        _stop(processes)


def watch(processes: Processes) -> None:
    """Raise when one of them exits."""
    while True:
        _pause_if_alive(processes)


def _pause_if_alive(processes: Processes) -> None:
    for name, process in processes.items():
        if process.poll() is not None:
            last_words = "\n".join(log_of(name).read_text().splitlines()[-20:])
            raise CommandError(f"{last_words}\n\nThe {name} process exited with status {process.returncode}.")
    time.sleep(0.2)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _stop(processes: Processes) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # a second Ctrl-C must not leave one of them behind
    for process in processes.values():
        process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for process in processes.values():
        try:
            process.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
