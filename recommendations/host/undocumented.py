"""What Django and REST framework have no documented way to do. Each is tested through what it protects."""

import inspect
from contextvars import ContextVar
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.templatetags.cache import CacheNode

# For a thread that works for a template, and so does not have it on its own call stack.
called_from_cache_block = ContextVar("called_from_cache_block", default=False)


def django_request(request: Any) -> Any:
    """The request that middleware sees: REST framework wraps it."""
    return getattr(request, "_request", request)


def skip_page_cache(request: HttpRequest) -> None:
    """`cache_page` stores a response before any middleware can mark it private, and a tag has no response."""
    vars(request)["_cache_update_cache"] = False


def in_cache_block() -> bool:
    """Whether `{% cache %}` will store what is being rendered. It cannot be told not to, and leaves no
    trace in the template's context, so only the call stack shows it."""
    frame = inspect.currentframe()
    while frame and frame.f_code is not CacheNode.render.__code__:
        frame = frame.f_back
    return frame is not None or called_from_cache_block.get()


def has_distinct_on(rows: QuerySet[Any]) -> bool:
    """No method of a queryset tells, nor refuses to filter it."""
    return bool(rows.query.distinct_fields)
