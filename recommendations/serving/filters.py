"""What may be shown on one page: the merchant's decisions, the caller's filters, and no repeats."""

from collections.abc import Iterable, Sequence

from django.db.models import Model

from recommendations.decisions.index import PageDecisions
from recommendations.models import Decision
from recommendations.serving import variety
from recommendations.serving.candidates import Candidate, Cause
from recommendations.serving.context import Context

Refusal = tuple[Cause, Decision | None]


class PageFilters:
    """The same for all the shelves of a page, so that a decision holds on each of them."""

    def __init__(self, context: Context) -> None:
        self._context, self._products, options = context, context.products, context.options
        self.decisions = self.decisions_for(context.given)
        self._for_antecedents: dict[Sequence[str], PageDecisions] = {}

        given = context.given if options.other_categories else ()
        self._own_categories = {
            each for key in given for each in self._products.facts_of_named(key).categories
        }

        # A product that is sold out itself is not among these, and so may be offered its namesake.
        self.given_names = [
            variety.name(str(each)) for each in map(self._products.named, context.given) if each
        ]
        self.shown_names: list[variety.Name] = []
        self.last_names: list[variety.Name] = []  # of the two cards just above the next shelf
        self._shown_keys: set[str] = set()
        self.add_shown(options.shown)

    def decisions_for(self, keys: Iterable[str]) -> PageDecisions:
        return self._context.decisions.for_page({key: self._products.facts_of_named(key) for key in keys})

    def add_shown(self, products: Sequence[Model], is_above: bool = True) -> None:
        names = [variety.name(str(product)) for product in products]
        self._shown_keys.update(str(product.pk) for product in products)
        self.shown_names += names
        if is_above:
            self.last_names = [*self.last_names, *names][-2:]

    def refusal(self, candidate: Candidate) -> Refusal | None:
        """Why the candidate may not be shown; None if it may. Its product must have been read."""
        key = candidate.key
        facts = self._products.facts(key)
        decision = self.decisions.barred(key, facts)
        if decision is None and candidate.is_personal and candidate.antecedent:
            # A block of A → B also holds where B is suggested because the shopper bought or viewed A.
            if candidate.antecedent not in self._for_antecedents:
                self._for_antecedents[candidate.antecedent] = self.decisions_for(candidate.antecedent)
            decision = self._for_antecedents[candidate.antecedent].barred(key, facts)
        if decision:
            return Cause.HIDDEN if decision.hides else Cause.BLOCKED, decision
        if key in self._shown_keys:
            return Cause.ON_THE_PAGE, None
        if key in self._context.options.exclude or not self._own_categories.isdisjoint(facts.categories):
            return Cause.EXCLUDED, None
        if key not in self._products.offered.found:
            return Cause.UNAVAILABLE, None
        return None
