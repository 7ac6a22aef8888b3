"""What Django and other packages have no documented way to do. Each is tested through what it protects."""

import inspect
from collections.abc import Sequence
from contextvars import ContextVar
from types import FrameType
from typing import Any, NamedTuple

from django.apps import apps
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template import Context
from django.template.base import FilterExpression
from django.template.response import SimpleTemplateResponse
from django.templatetags.cache import CacheNode
from django.utils import decorators


class CacheBlock(NamedTuple):
    vary_on: Sequence[FilterExpression]  # the variables in its key
    context: Context


# For a thread that works for a template, and so does not have the template on its own call stack.
callers_cache_blocks = ContextVar[Sequence[CacheBlock]]("callers_cache_blocks", default=())


def django_request(request: Any) -> Any:
    """The request that middleware sees: REST framework wraps it."""
    return getattr(request, "_request", request)


def skip_page_cache(request: HttpRequest) -> None:
    """`cache_page` stores a response before any middleware can mark it private, and a tag has no response.

    Around a method of a REST framework view, `cache_page` looks at the wrapper of the request instead. Only
    the call stack leads to that wrapper.
    """
    stack = _call_stack()
    decorated = (frame for frame in stack if frame.f_code.co_filename == decorators.__file__)
    for each in (request, *(frame.f_locals.get("request") for frame in decorated)):
        if django_request(each) is request:
            vars(each)["_cache_update_cache"] = False
    _skip_wagtail_cache(request, stack)
    _skip_django_cms_caches(request, stack)


def _skip_wagtail_cache(request: HttpRequest, stack: list[FrameType]) -> None:
    """Its decorator decides before a `TemplateResponse` is rendered, and leaves a callback to store it."""
    vars(request)["_wagtailcache_skip"] = True
    for frame in stack:
        if frame.f_code is SimpleTemplateResponse.render.__code__:
            callbacks = frame.f_locals["self"]._post_render_callbacks
            callbacks[:] = [
                each for each in callbacks if getattr(each, "__module__", "") != "wagtailcache.cache"
            ]


def _skip_django_cms_caches(request: HttpRequest, stack: list[FrameType]) -> None:
    """It stores whole pages for guests, and each placeholder for everyone but staff, whatever the headers."""
    if not apps.is_installed("cms"):
        return
    if toolbar := getattr(request, "toolbar", None):
        toolbar._cache_disabled = True
    for frame in stack:
        if (
            frame.f_code.co_name == "render_placeholder"
            and frame.f_globals["__name__"] == "cms.plugin_rendering"
        ):
            frame.f_locals["placeholder"].cache_placeholder = False


def cache_blocks() -> list[CacheBlock]:
    """The `{% cache %}` blocks that will store what is being rendered. A block cannot be told not to, and
    leaves no trace in the template's context, so only the call stack shows it."""
    frames = (frame for frame in _call_stack() if frame.f_code is CacheNode.render.__code__)
    own = [CacheBlock(frame.f_locals["self"].vary_on, frame.f_locals["context"]) for frame in frames]
    return [*own, *callers_cache_blocks.get()]


def in_cache_block() -> bool:
    return bool(cache_blocks())


def _call_stack() -> list[FrameType]:
    frames, frame = [], inspect.currentframe()
    while frame := frame and frame.f_back:
        frames.append(frame)
    return frames


def has_distinct_on(rows: QuerySet[Any]) -> bool:
    """No method of a queryset tells, nor refuses to filter it."""
    return bool(rows.query.distinct_fields)
