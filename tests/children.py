"""Child processes of a test: management commands, Celery workers and web servers."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.servers import wait_until

ROOT = Path(__file__).parent.parent


class Child:
    """`python manage.py ...` or `python -m PROGRAM ...`, in a process group of its own.

    `settings` is Python source to run after the shop's settings; `env` adds environment variables.
    """

    def __init__(self, folder, program, *arguments, settings="", env=None):
        (folder / "child_settings.py").write_text(f"from shop.settings import *\n{settings}\n")
        self._log = folder / "output.log"
        target = [program] if str(program).endswith(".py") else ["-m", program]
        environment = {
            **os.environ,
            "DJANGO_SETTINGS_MODULE": "child_settings",
            "PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)]),
            "PYTHONUNBUFFERED": "1",
            **(env or {}),
        }
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, *target, *map(str, arguments)],
                cwd=ROOT,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.pid = self.process.pid
        self._killed = False

    @property
    def output(self):
        return self._log.read_text()

    def wait(self, timeout=120):
        """The exit status."""
        return self.process.wait(timeout)

    def wait_for(self, text, timeout=120):
        """Wait until the child has printed `text`."""
        wait_until(
            lambda: self.process.poll() is not None or text in self.output, timeout, lambda: self.output
        )
        assert text in self.output, f"Exited without printing {text!r}:\n{self.output}"
        return self

    def signal(self, number):
        """Signal the child and everything it started, as a terminal does."""
        os.killpg(self.pid, number)

    def kill(self):
        if not self._killed:
            with suppress(ProcessLookupError):
                self.signal(signal.SIGKILL)
            self.process.wait()
            self._killed = True
