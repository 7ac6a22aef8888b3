"""The products that the shopper has looked at, as the browser or the host remembers them."""

from collections.abc import Iterator, Set

from mining.ranking.sources import Source
from recommendations.serving.candidates import Candidate
from recommendations.serving.context import Context


def recently_viewed(context: Context, wanted: Set[Source]) -> Iterator[Candidate]:
    for key in context.viewed:
        yield Candidate(key, Source.VIEWED)
