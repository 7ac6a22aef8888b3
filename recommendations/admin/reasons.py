"""Suggestions as the lines of a table: why each is there, and what its buttons decide."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from recommendations.admin.wording import CategoryNames, Names, sentence
from recommendations.models import Decision, RuleKey
from recommendations.serving.records import Basis, Cause, Entry, Source

OF_CATEGORIES = (Basis.CATEGORY_RULE, Basis.SAME_CATEGORY)
WITHOUT_RULE = {
    Basis.PIN: _("Pinned for %(given)s"),
    Basis.SAME_CATEGORY: _("Sells well in the same category, %(given)s"),
    Basis.BESTSELLER: _("A bestseller"),
    Basis.UNSOLD: _("On sale, though it has not sold yet"),
    Basis.REORDER: _("This customer has bought it before"),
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
        for entry in entries:
            products.append(entry.key)
            categories += [entry.why.category] if entry.why.category else []
            (categories if entry.why.basis in OF_CATEGORIES else products).extend(entry.why.antecedent)
        self.names, self._categories = Names.of(products), CategoryNames.of(categories)

    def line(
        self, cart: Sequence[str], entry: Entry, cause: Cause | None = None, decision: Decision | None = None
    ) -> Line:
        key, why = entry.key, entry.why
        rule = str(RuleKey(why.antecedent, key)) if why.source == Source.RULE else ""
        # With one product, a block is for that product, whatever brought the suggestion there.
        given = tuple(cart) if len(cart) == 1 else () if why.basis in OF_CATEGORIES else why.antecedent
        return Line(
            key,
            self.names[key],
            self._why(entry),
            from_history=bool(rule) and why.from_history,
            cause=cause,
            decision=decision,
            rule=rule,
            approve=rule if cause == Cause.UNAPPROVED else "",
            block=str(RuleKey(given, key)) if given and not cause else "",
            hide="" if cause else str(RuleKey((), key)),
        )

    def _why(self, entry: Entry) -> str:
        why: Any = entry.why
        given = (self._categories if why.basis in OF_CATEGORIES else self.names).joined(why.antecedent)
        figures = why.confidence, why.lift, why.count
        if why.source == Source.RULE:
            return sentence(given, self.names[entry.key], *figures, later=why.basis == Basis.LATER)
        if why.basis == Basis.CATEGORY_RULE:
            category = self._categories[why.category]
            rule = sentence(given, category, *figures)
            return format_html(str(_("Sells well in {category}. {rule}")), category=category, rule=rule)
        return WITHOUT_RULE[why.basis] % {"given": given}
