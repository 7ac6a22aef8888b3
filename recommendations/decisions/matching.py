"""Find the decisions that act on a product: by its key, by one of its categories, or because it is new."""

from collections.abc import Collection, Iterable
from typing import NamedTuple, Protocol

from recommendations.decisions.category_tree import CategoryTree
from recommendations.models import Decision
from recommendations.models.decision_kinds import Side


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

    def __init__(self, decisions: Iterable[Decision], tree: CategoryTree) -> None:
        self._tree = tree
        self._by_product: dict[str, list[Decision]] = {}
        self._by_category: dict[str, list[Decision]] = {}
        self._on_new: list[Decision] = []
        for decision in decisions:
            if decision.target_side is Side.PRODUCT:
                self._by_product.setdefault(decision.consequent, []).append(decision)
            elif decision.target_side is Side.CATEGORY:
                self._by_category.setdefault(decision.consequent, []).append(decision)
            elif decision.target_side is Side.NEW:
                self._on_new.append(decision)

    def matching(self, key: str, facts: ProductFacts) -> list[Decision]:
        """Each decision once, even if the product is in two of the categories that it covers."""
        found = [*self._by_product.get(key, ())]
        if self._by_category:
            for category in self._tree.covering(facts.categories):
                found += self._by_category.get(category, ())
        if self._on_new and facts.is_new:
            found += self._on_new
        return found
