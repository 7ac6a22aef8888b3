"""Suggestions as the lines of a table: why each is there, and what its buttons decide."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from mining.ranking.sources import Source
from mining.ranking.terms import ITEM
from recommendations.admin.word_rules import block_button, category_keys, word_sentence
from recommendations.admin.wording import CategoryNames, Names, factor, labelled, sentence
from recommendations.decisions.boosts import AppliedBoost
from recommendations.models import Decision, RuleKey
from recommendations.models.decision_kinds import Kind
from recommendations.serving.candidates import Candidate, Cause, Entry, LeftOut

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
    """`rule` and the buttons' values are the text of a `RuleKey`, or empty where they do not apply."""

    key: str
    name: str
    why: str
    origin: str  # what of the shopper's own led to it, if anything
    boosts: list[tuple[Decision, str]]  # each with what it did here
    cause: Cause | None  # why it was left out
    decision: Decision | None  # the one that left it out
    rule: str
    approve: str
    block: str
    block_words: str
    hide: str


class Reasons:
    """Reads all the names at once: those of the `given` products, and all that the entries mention."""

    def __init__(
        self, given: Iterable[str], shown: Iterable[Entry], left_out: Sequence[LeftOut] = ()
    ) -> None:
        entries = [*shown, *(each.entry for each in left_out)]
        candidates = [entry.candidate for entry in entries]
        products = [key for each in candidates for key in (each.key, *each.antecedent)]
        categories = category_keys([each.word_rule for each in candidates if each.word_rule])
        categories.update(
            each.pin.antecedent[0] for each in candidates if each.pin and each.pin.is_about_categories
        )
        self.names, self._categories = Names.of([*given, *products]), CategoryNames.of(categories)
        boosts = [boost.decision for entry in entries for boost in entry.boosts]
        labelled([*boosts, *(each.decision for each in left_out if each.decision)])

    def line(
        self, cart: Sequence[str], entry: Entry, cause: Cause | None = None, decision: Decision | None = None
    ) -> Line:
        key, candidate = entry.key, entry.candidate
        rule = str(RuleKey(candidate.antecedent, key)) if candidate.source == Source.RULE else ""
        # With one product, a block is for that product, whatever brought the suggestion there.
        given = tuple(cart) if len(cart) == 1 else candidate.antecedent
        return Line(
            key,
            self.names[key],
            self._why(candidate),
            self._origin(candidate),
            boosts=[(boost.decision, _effect_of(boost)) for boost in entry.boosts if not candidate.pin],
            cause=cause,
            decision=decision,
            rule=rule,
            approve=rule if cause == Cause.UNAPPROVED else "",
            block=str(RuleKey(given, key)) if given and not cause else "",
            block_words="" if cause else _words_to_block(candidate),
            hide="" if cause else str(RuleKey((), key)),
        )

    def _why(self, candidate: Candidate) -> str:
        given, name = self.names.joined(candidate.antecedent), self.names[candidate.key]
        if candidate.source == Source.RULE:
            figures: Any = candidate.confidence, candidate.lift, candidate.count, candidate.later
            return sentence(given, name, *figures)
        if rule := candidate.word_rule:
            words = word_sentence(rule, self._categories, name if rule.consequent.kind == ITEM else "")
            return format_html(str(_("Inferred for {given}: {rule}")), given=given, rule=words)
        if candidate.pin and candidate.pin.is_about_categories:
            given = self._categories.joined(candidate.pin.antecedent)
        if candidate.source == Source.POPULAR and not candidate.is_bestseller:
            return str(_("Fills up the list: it is on sale, though not a bestseller"))
        if candidate.source == Source.INFERRED and not given:
            return str(_("Inferred from their purchases as a whole"))
        return str(WITHOUT_RULE[candidate.source] % {"given": given})

    @staticmethod
    def _origin(candidate: Candidate) -> str:
        if candidate.from_viewed:
            return str(_("From what this shopper viewed:"))
        return str(_("From this customer's earlier orders:")) if candidate.from_history else ""


def _effect_of(boost: AppliedBoost) -> str:
    """Every other boost states its factor itself. That of the margin control differs for each product."""
    return (
        f"{boost.decision}, {factor(boost.factor)}"
        if boost.decision.kind == Kind.MARGIN
        else str(boost.decision)
    )


def _words_to_block(candidate: Candidate) -> str:
    if not candidate.word_rule or candidate.word_rule.consequent.kind == ITEM:
        return ""
    kind, value = block_button(candidate.word_rule)
    return value if kind == Kind.BLOCK_WORDS else ""
