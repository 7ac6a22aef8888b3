"""Proof that the shop made a suggestion."""

import time
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from django.core import signing

from recommendations.host import channels
from recommendations.host.keys import key_of
from recommendations.models.fields import KEY_LENGTH

SALT = "alsobought.token"
TOKEN_LASTS = timedelta(days=7)  # long enough for a cached page
PLACEMENT_LENGTH = 50
SOURCE_LENGTH = 20


class Shown(NamedTuple):
    """What a token says."""

    product: str
    placement: str
    source: str
    because: Sequence[str] = ()
    at: float = 0
    channel: str = ""


def token(product: Any, source: str, placement: str, because: Iterable[Any] = (), channel: Any = None) -> str:
    """A signed note that this product was suggested, for the browser to send back.

    `because` is the suggestion's own: with it, a sale is credited to the rule. `channel` is a channel or
    its key.
    """
    shown = Shown(
        product=str(product.pk),
        placement=str(placement)[:PLACEMENT_LENGTH],
        source=str(source)[:SOURCE_LENGTH],
        because=list(map(key_of, because)) if source == "rule" else [],
        at=round(time.time(), 3),
        channel=(channels.key_of(channel) or "")[:KEY_LENGTH],
    )
    return signing.dumps(shown, salt=SALT)


def read_token(text: str, lasts: timedelta | None = TOKEN_LASTS) -> Shown:
    """Raises `signing.BadSignature` for one that we did not issue, or that is too old."""
    shown = Shown(*signing.loads(text, salt=SALT, max_age=lasts))
    return shown._replace(because=tuple(shown.because))
