"""A new Django project, built from the manual alone with one environment's programs."""

import json
import os
import shlex
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from tests.hosts import manual
from tests.servers import free_port, is_listening, wait_until

PLACE_ORDERS = """
from store.models import Order, Product

for basket in {baskets!r}:
    order = Order.objects.create(status={status!r})
    for name in basket:
        order.lines.create(product=Product.objects.get_or_create(name=name)[0])
"""


class Project:
    def __init__(self, folder, programs, without=()):
        """`programs` is an environment's bin folder; `without` lists prefixes of variables to unset."""
        self.folder = folder
        unset = ("DJANGO_", "PYTHONPATH", *without)
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith(unset)}
        self._environment["PATH"] = os.pathsep.join([str(programs), *os.get_exec_path()])

    def run(self, line, *arguments):
        """Run a line of the manual; return what it printed."""
        done = subprocess.run(
            [*shlex.split(line, comments=True), *arguments],
            cwd=self.folder,
            env=self._environment,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        return done.stdout

    def start_example_shop(self):
        """The shop as it is before its developer has heard of this package."""
        self.follow("docs/tutorial.md", "1. Make a shop")

    def place_orders(self, baskets, status="paid"):
        self.run("python manage.py shell -c", PLACE_ORDERS.format(baskets=baskets, status=status))

    def follow(self, page, heading):
        """Go through a section: add its code to the files that it names, and run its commands."""
        printed = ""
        for language, code in manual.blocks(page, heading):
            if language == "console":
                printed += "".join(map(self.run, code.splitlines()))
            elif named := manual.FILE_NAME.match(code):
                manual.append(self.folder, {named[1]: code[named.end() :]})
        return printed

    @contextmanager
    def serving(self):
        """Start `runserver`, and give a function that fetches a path or posts a form to it, with cookies."""
        port = free_port()
        command = ["python", "manage.py", "runserver", "--noreload", f"127.0.0.1:{port}"]
        opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())

        def get(path, form=None):
            body = form and urlencode(form).encode()
            with opener.open(f"http://127.0.0.1:{port}{path}", body, timeout=120) as response:
                is_json = response.headers.get_content_type() == "application/json"
                return json.load(response) if is_json else response.read().decode()

        with subprocess.Popen(command, cwd=self.folder, env=self._environment) as server:
            try:
                wait_until(lambda: server.poll() is not None or is_listening(port))
                yield get
            finally:
                server.kill()
