"""Hold a child process at a chosen point of a run, so that a test can kill it, freeze it or work beside it.

The test makes a `Trap` and puts `trap.settings` in the child's settings, which installs it from outside.
"""

import os
import time
from functools import wraps

from django.apps import AppConfig
from django.conf import settings

from tests.servers import wait_until


class Trap:
    """Catches the first `times` processes that reach `point`, and holds each until `open()`."""

    def __init__(self, folder, point, times=1):
        self._folder = folder
        self.settings = (
            f"INSTALLED_APPS.append('{__name__}.Trapper')\nTRAP = {(str(folder), point, times)!r}\n"
        )

    def has_caught(self, number):
        return (self._folder / str(number)).is_symlink()

    def caught(self, number=0):
        """Wait for a process to be caught, and give its id."""
        wait_until(lambda: self.has_caught(number), 120)
        return int(os.readlink(self._folder / str(number)))

    def open(self):
        (self._folder / "open").touch()


class Trapper(AppConfig):
    name = "tests.recommendations.production"

    def ready(self):
        from recommendations import store
        from recommendations.host import reading
        from recommendations.models import MiningRun
        from recommendations.runs import attempts, pipeline, planning, publishing
        from recommendations.store import writing

        def midway(phase):
            return lambda work, fraction: work.run.phase == phase and fraction > 0

        def saved(kind):
            return lambda table, run, name, arrays, fence: name.startswith(kind)

        def about_to_retire(work, fraction):
            return work.run.phase == "retire" and not MiningRun.in_state("running")

        # So that a small shop is read and written in several steps.
        reading.ORDERS_A_RANGE, writing.BATCH_ROWS = 30, 1
        folder, point, times = settings.TRAP
        owner, name, applies = {
            "reading": (attempts.Attempt, "progress", midway("read")),
            "preparing": (planning, "make_plan", None),
            "mining": (attempts.Attempt, "progress", midway("mine")),
            "writing": (attempts.Attempt, "progress", midway("write")),
            "written": (pipeline, "reason_to_hold", None),
            "publishing": (publishing, "_announce", None),  # all is changed, and nothing committed
            "retiring": (attempts.Attempt, "progress", about_to_retire),
            "shard has read": (store, "save_arrays", saved("orders")),
            "plan is saved": (store, "save_arrays", saved("plan")),
            "shard has written": (pipeline, "mine_and_write", None),
        }[point]
        original = getattr(owner, name)

        @wraps(original)
        def trapped(*arguments):
            result = original(*arguments)
            if applies is None or applies(*arguments):
                _hold(folder, times)
            return result

        setattr(owner, name, trapped)


def _hold(folder, times):
    for number in range(times):
        try:
            os.symlink(str(os.getpid()), f"{folder}/{number}")
        except FileExistsError:
            continue
        while not os.path.exists(f"{folder}/open"):
            time.sleep(0.05)
        return
