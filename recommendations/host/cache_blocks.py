"""Keep one shopper's list out of a `{% cache %}` block that other shoppers will be served.

A list that is made inside such a block is made for a guest. A list that was made earlier in the request may
reach the block in any form, so the block is then not stored.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from django.db.models import Model
from django.template import Context, Variable, VariableDoesNotExist
from django.template.base import FilterExpression

from recommendations.host.paths import field_at, own_fields
from recommendations.host.privacy import shoppers_served
from recommendations.host.settings import config
from recommendations.host.undocumented import CacheBlock

_open_blocks = ContextVar[tuple[CacheBlock, ...]]("open_cache_blocks", default=())


@contextmanager
def rendering(block: CacheBlock) -> Iterator[bool]:
    """Surrounds each block while it is rendered, and gives whether the result may be stored."""
    shoppers = shoppers_served(getattr(block.context, "request", None))
    before = _open_blocks.set((*_open_blocks.get(), block))
    try:
        yield all(_is_keyed_by(block, shopper) for shopper in shoppers)
    finally:
        _open_blocks.reset(before)


def in_cache_block() -> bool:
    return bool(_open_blocks.get())


def others_could_see(customer: Any) -> bool:
    """Whether a block that is not keyed by this customer will store what is being rendered."""
    return not all(_is_keyed_by(block, customer) for block in _open_blocks.get())


def _is_keyed_by(block: CacheBlock, customer: Any) -> bool:
    """No block is keyed by a guest."""
    return customer is not None and any(
        customer == each for variable in block.vary_on for each in _identified(variable, block.context)
    )


def _identified(variable: FilterExpression, context: Context) -> Iterator[Any]:
    """Whom a part of a cache key stands for. `user.pk` stands for the user and for the user's key.

    A bare number stands for nobody, because a page number or a product's key may equal a customer's key.
    """
    if variable.filters or not isinstance(variable.var, Variable):
        return
    value = variable.resolve(context)
    if isinstance(value, Model | UUID) or (isinstance(value, str) and not value.isdigit()):
        yield value
    path, _, name = str(variable.var).rpartition(".")
    with suppress(VariableDoesNotExist):
        owner = Variable(path).resolve(context) if path else None
        if isinstance(owner, Model) and name in _unique_names(owner):
            yield owner
            if isinstance(owner, _customer_model()):
                yield value


def _customer_model() -> Any:
    """The model that CUSTOMER_FIELD leads to, or whose field it is."""
    if not (path := config().customer_field):
        return ()
    column = field_at(config().line_class, path)
    return column.related_model or column.model


def _unique_names(instance: Model) -> set[str]:
    fields = own_fields(instance._meta.model)
    return {"pk", "get_username", *(field.name for field in fields if field.unique)}
