"""The host's sales channels. A channel's key is the value of CHANNEL_FIELD, as text."""

from typing import Any

from django.db.models import Model

from recommendations.host.keys import key_in
from recommendations.host.lines import all_lines
from recommendations.host.paths import field_at
from recommendations.host.settings import config
from recommendations.store.expressions import stored_field


def key_of(channel: Any) -> str | None:
    """Takes a channel, or the value of CHANNEL_FIELD. None stands for the whole shop."""
    if isinstance(channel, Model) and (path := config().channel_field):
        channel = getattr(channel, stored_field(field_at(config().line_class, path)).attname)
    return None if channel is None else str(getattr(channel, "pk", channel)) or None


def key_from_text(text: str) -> str | None:
    """The key that a request's text stands for; None if CHANNEL_FIELD could not hold it. No query."""
    path = config().channel_field
    return key_in(stored_field(field_at(config().line_class, path)), text) if path else text


def names() -> dict[str, str]:
    """The name of each channel by its key, in alphabetical order."""
    if not (path := config().channel_field):
        return {}
    field: Any = field_at(config().line_class, path)
    column = stored_field(field)
    if field.is_relation or (column.unique and column.model is not config().line_class):
        named = {getattr(each, column.attname): each for each in column.model._default_manager.all()}
    else:
        labels = dict(field.flatchoices)
        values = all_lines(config().database).values_list(path, flat=True).distinct()
        named = {value: labels.get(value, value) for value in values if value not in (None, "")}
    texts = {str(key): str(name) for key, name in named.items()}
    return dict(sorted(texts.items(), key=lambda channel: channel[1].casefold()))
