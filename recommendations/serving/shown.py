"""What the tags of one page have shown so far, so that a later tag does not repeat it."""

from typing import Any, NamedTuple

from django.db.models import Model
from django.http import HttpRequest
from django.template import Context

from recommendations.host.cache_blocks import in_cache_block
from recommendations.host.undocumented import django_request


class Tag(NamedTuple):
    name: str
    given: frozenset[str]
    personal: bool
    narrowing: dict[str, Any]

    def follows(self, earlier: "Tag") -> bool:
        """Whether this tag leaves out what the earlier one showed.

        The lists of different products in a listing stay apart. What `{% cache %}` keeps for everyone must
        show no trace of a customer's list.
        """
        if self.name == "bought_together" and self.given == earlier.given:
            return False  # a bundle is the best pair or nothing, even below a list that has it
        same_place = self.given == earlier.given or not self.given or not earlier.given
        return same_place and (self.personal or not earlier.personal or not in_cache_block())


class EarlierTags:
    """A page is one template, with all that it includes, rendered for one request."""

    def __init__(self, context: Context, request: Any) -> None:
        request = django_request(request)
        pages = vars(request if isinstance(request, HttpRequest) else context).setdefault(
            "alsobought_shown", {}
        )
        self._tags: list[tuple[Tag, list[Model]]] = pages.setdefault(context.template, [])

    def before(self, tag: Tag) -> list[Model]:
        """A tag that comes again, as for a wide and a narrow screen, shows what it did the first time."""
        shown = []
        for earlier, products in self._tags:
            if earlier == tag:
                break
            if tag.follows(earlier):
                shown += products
        return shown

    def products_of_the_page(self) -> list[str]:
        """The product or cart that all the earlier tags were for. A tag that takes no product obeys the
        decisions for these, unless `{% cache %}` will store it for other pages too."""
        places = {tag.given for tag, _ in self._tags if tag.given}
        return sorted(*places) if len(places) == 1 and not in_cache_block() else []

    def add(self, tag: Tag, products: list[Model]) -> None:
        self._tags.append((tag, products))
