"""Find the decisions that act on a product: by its key, by one of its categories, or because it is new."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple, Protocol

from recommendations.models import Decision
from recommendations.models.decision_kinds import Side

Subcategories = Callable[[str], Collection[str]]  # a category's key, and the keys of all those below it


class ProductFacts(Protocol):
    """What decisions need to know about a product, besides its key."""

    @property
    def categories(self) -> Collection[str]: ...

    @property
    def margin(self) -> float | None: ...

    @property
    def is_new(self) -> bool: ...


class Facts(NamedTuple):
    categories: Collection[str] = frozenset()
    margin: float | None = None
    is_new: bool = False


class Targets:
    """Decisions filed by what they act on, so that a lookup takes the same time however many there are."""

    def __init__(self, decisions: Iterable[Decision], subcategories: Subcategories) -> None:
        self._by_product: dict[str, list[Decision]] = {}
        self._by_category: dict[str, list[Decision]] = {}
        self._on_new: list[Decision] = []
        for decision in decisions:
            if decision.target_side is Side.PRODUCT:
                self._by_product.setdefault(decision.consequent, []).append(decision)
            elif decision.target_side is Side.CATEGORY:
                for category in subcategories(decision.consequent):
                    self._by_category.setdefault(category, []).append(decision)
            elif decision.target_side is Side.NEW:
                self._on_new.append(decision)

    def matching(self, key: str, facts: ProductFacts) -> list[Decision]:
        """Each decision once, even if the product is in two of the categories that it covers."""
        found = [*self._by_product.get(key, ())]
        if self._by_category:
            for category in sorted(facts.categories):
                found += [each for each in self._by_category.get(category, ()) if each not in found]
        if self._on_new and facts.is_new:
            found += self._on_new
        return found
