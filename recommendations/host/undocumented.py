"""What Django and other packages have no documented way to do. Each is tested through what it protects."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from copy import copy
from types import FrameType
from typing import Any, NamedTuple

from django.apps import apps
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template import Context, Variable
from django.template.base import FilterExpression
from django.template.response import SimpleTemplateResponse
from django.templatetags.cache import CacheNode
from django.utils import decorators

_render_cache_tag = CacheNode.render


class CacheBlock(NamedTuple):
    """A `{% cache %}` block that is being rendered."""

    vary_on: Sequence[FilterExpression]  # the variables in its key
    context: Context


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


def wrap_cache_tag(around: Callable[[CacheBlock], AbstractContextManager[bool]]) -> None:
    """Render each `{% cache %}` block inside `around`, which says whether the result may be stored.

    The tag has no hook or signal, and leaves no trace in the template's context. A block that may not be
    stored gets a timeout of zero, so it still uses the copy that is already in the cache.
    """

    def render(node: CacheNode, context: Context) -> str:
        with around(CacheBlock(node.vary_on, context)) as may_store:
            if not may_store:
                node = copy(node)  # threads share the nodes of a template
                node.expire_time_var = Variable("0")  # type: ignore[assignment]
            return _render_cache_tag(node, context)

    CacheNode.render = render  # type: ignore[assignment, method-assign]


def _call_stack() -> list[FrameType]:
    frames, frame = [], inspect.currentframe()
    while frame := frame and frame.f_back:
        frames.append(frame)
    return frames


def has_distinct_on(rows: QuerySet[Any]) -> bool:
    """No method of a queryset tells, nor refuses to filter it."""
    return bool(rows.query.distinct_fields)
