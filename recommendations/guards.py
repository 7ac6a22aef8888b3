"""Keep a fault of ours out of the host's page or checkout."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.db import connections, transaction

logger = logging.getLogger(__name__)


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
