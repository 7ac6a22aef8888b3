"""Keep a fault of ours out of the host's page or checkout."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import wraps
from typing import ParamSpec, TypeVar

from django.conf import settings
from django.db import connections, transaction

logger = logging.getLogger("recommendations.guards")  # the name that the manual gives
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@contextmanager
def logged(what: str) -> Iterator[None]:
    """Log an error and go on. With DEBUG, raise it."""
    try:
        yield
    except Exception:
        if settings.DEBUG:
            raise
        logger.exception("%s failed.", what)


@contextmanager
def contained(what: str) -> Iterator[None]:
    """As `logged`, for work that runs queries: a savepoint leaves any transaction of the host usable."""
    with logged(what), ExitStack() as savepoints:
        for database in connections.all(initialized_only=True):
            if database.in_atomic_block:
                savepoints.enter_context(transaction.atomic(database.alias))
        yield


def outside_event_loop(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Django refuses queries under an event loop, and a template cannot await: so wait for a thread there."""

    @wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            context = copy_context()
            with ThreadPoolExecutor(1) as thread:
                try:
                    return thread.submit(context.run, lambda: function(*arguments, **options)).result()
                finally:
                    thread.submit(connections.close_all)
        return function(*arguments, **options)

    return call
