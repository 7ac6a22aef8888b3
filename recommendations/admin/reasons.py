"""Suggestions as the lines of a table: why each is there, and what its buttons decide."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from mining.ranking.sources import Source
from mining.ranking.word_rules import WordRule
from recommendations.admin.wording import CategoryNames, Names, sentence, term_name
from recommendations.models import Decision, RuleKey
from recommendations.serving.candidates import Candidate, Cause, Entry

WITHOUT_RULE = {
    Source.PINNED: _("Pinned for %(given)s"),
    Source.INFERRED: _("Its name or category is like that of %(given)s"),
    Source.SIMILAR: _("An alternative to %(given)s"),
    Source.POPULAR: _("A bestseller"),
    Source.REORDER: _("This customer has bought it before"),
    Source.TRENDING: _("Sells better lately than it used to"),
    Source.NEW: _("New in the shop"),
    Source.VIEWED: _("This shopper has viewed it"),
}


class Line(NamedTuple):
    """`rule` and the three buttons are the text of a `RuleKey`, or empty where they do not apply."""

    key: str
    name: str
    why: str
    from_history: bool
    cause: Cause | None  # why it was left out
    decision: Decision | None
    rule: str
    approve: str
    block: str
    hide: str


class Reasons:
    """Reads all the names at once: those of the `given` products, and all that the entries mention."""

    def __init__(self, given: Iterable[str], entries: Iterable[Entry]) -> None:
        products, categories = [*given], []
        for candidate in (entry.candidate for entry in entries):
            products += [candidate.key, *candidate.antecedent]
            if candidate.pin and candidate.pin.is_about_categories:
                categories += candidate.pin.antecedent
            if rule := candidate.word_rule:
                categories += [
                    term.name for term in (rule.antecedent, rule.consequent) if term.kind == "category"
                ]
        self.names, self._categories = Names.of(products), CategoryNames.of(categories)

    def line(
        self, cart: Sequence[str], entry: Entry, cause: Cause | None = None, decision: Decision | None = None
    ) -> Line:
        key, why = entry.key, entry.candidate
        rule = str(RuleKey(why.antecedent, key)) if why.source == Source.RULE else ""
        # With one product, a block is for that product, whatever brought the suggestion there.
        given = tuple(cart) if len(cart) == 1 else why.antecedent
        return Line(
            key,
            self.names[key],
            self._why(why),
            from_history=why.from_history,
            cause=cause,
            decision=decision,
            rule=rule,
            approve=rule if cause == Cause.UNAPPROVED else "",
            block=str(RuleKey(given, key)) if given and not cause else "",
            hide="" if cause else str(RuleKey((), key)),
        )

    def _why(self, candidate: Candidate) -> str:
        given, name = self.names.joined(candidate.antecedent), self.names[candidate.key]
        if candidate.source == Source.RULE:
            figures: Any = candidate.confidence, candidate.lift, candidate.count
            return sentence(given, name, *figures, later=candidate.later)
        if candidate.word_rule:
            return self._word_rule(candidate.word_rule, name)
        if candidate.pin and candidate.pin.is_about_categories:
            given = self._categories.joined(candidate.pin.antecedent)
        if candidate.source == Source.POPULAR and not candidate.is_bestseller:
            return str(_("On sale, and not a bestseller"))
        if candidate.source == Source.INFERRED and not given:
            return str(_("Goes with this customer's purchases as a whole"))
        return str(WITHOUT_RULE[candidate.source] % {"given": given})

    def _word_rule(self, rule: WordRule, product_name: str) -> str:
        given = term_name(rule.antecedent, self._categories)
        suggested = (
            product_name if rule.consequent.kind == "item" else term_name(rule.consequent, self._categories)
        )
        return sentence(given, suggested, rule.confidence, rule.lift, rule.count)
