"""The rules between words and categories, from which partners are inferred for products with few sales."""

from django.contrib.admin import AdminSite
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from mining.ranking.terms import CATEGORY, Term
from mining.ranking.word_rules import WordRule
from mining.text.sparse import SparseRows
from recommendations import store
from recommendations.admin.base import Context
from recommendations.admin.wording import CategoryNames, Names, number, percent, rule_count, term_name, times
from recommendations.decisions.index import DecisionBook
from recommendations.host.accents import fold
from recommendations.models import RuleKey
from recommendations.models.decision_kinds import Kind

PAGE = 50
BROAD = 5  # products on each side of a rule
Items = tuple[int, ...]  # codes of the run's products


def context(site: AdminSite, request: HttpRequest) -> Context:
    """The strongest first, but the broad ones before those that say little more than a product's own rule."""
    words = request.GET.get("q", "").strip()
    if not (live := store.live()):
        return {"words": words}
    rules = live.summary.word_rules.listed()
    names = CategoryNames.of(category_keys(rules))
    if wanted := fold(words).split():
        rules = [rule for rule in rules if all(word in _text(rule, names) for word in wanted)]
    products = _products_by_term(live, {term for rule in rules for term in rule[:2]})
    rules = _without_repeats(rules, products)
    rules.sort(key=lambda rule: min(len(products[term]) for term in rule[:2]) < BROAD)
    page = Paginator(rules, PAGE).get_page(request.GET.get("p"))
    examples = _examples(live, {term: products[term] for rule in page for term in rule[:2]}, names)
    active = DecisionBook().active()
    rows = [
        {
            "block": block_button(rule),
            "sentence": word_sentence(rule, names),
            "examples": [examples[term] for term in dict.fromkeys(rule[:2])],
            "decision": active.on_word_rule(rule.antecedent, rule.consequent),
        }
        for rule in page
    ]
    return {"words": words, "page": page, "rows": rows, "total": rule_count(len(rules))}


def category_keys(rules: list[WordRule]) -> set[str]:
    return {term.name for rule in rules for term in rule[:2] if term.kind == CATEGORY}


def block_button(rule: WordRule) -> tuple[str, str]:
    """The name and the value of the button that blocks it."""
    first, second = rule.antecedent, rule.consequent
    if first.kind == second.kind == CATEGORY:
        return Kind.BLOCK_CATEGORY.value, str(RuleKey((first.name,), second.name))
    return Kind.BLOCK_WORDS.value, str(RuleKey((":".join(first),), ":".join(second)))


def word_sentence(rule: WordRule, names: CategoryNames, product: str = "") -> str:
    """As markup. `product` names the consequent, where that is one product."""
    given = format_html("<b>{}</b>", term_name(rule.antecedent, names))
    suggested = format_html("<b>{}</b>", product or term_name(rule.consequent, names))
    if rule.antecedent == rule.consequent:
        suggested = format_html(_("another {term} product"), term=suggested)
    text = ngettext(
        "{share} of buyers of {given} ordered {suggested} with it, {lift} the usual rate; {count} buyer",
        "{share} of buyers of {given} ordered {suggested} with it, {lift} the usual rate; {count} buyers",
        rule.count,
    )
    figures = {"share": percent(rule.confidence), "lift": times(rule.lift), "count": number(rule.count)}
    return format_html(text, given=given, suggested=suggested, **figures)


def _text(rule: WordRule, names: CategoryNames) -> str:
    return fold(" ".join(names[term.name] if term.kind == CATEGORY else term.name for term in rule[:2]))


def _products_by_term(run: store.StoredRun, wanted: set[Term]) -> dict[Term, Items]:
    terms = run.summary.terms
    cells = terms.by_item
    by_term = SparseRows.of(cells.columns, cells.rows(), cells.values, terms.first_item)
    codes = {term: terms.code(term) for term in wanted}
    return {
        term: () if code is None else tuple(by_term.row(code)[0].tolist()) for term, code in codes.items()
    }


def _without_repeats(rules: list[WordRule], products: dict[Term, Items]) -> list[WordRule]:
    """Two words that are in the same products' names, such as "philips" and "hue", have the same rules."""
    groups: dict[Items, int] = {}
    group_of = {term: groups.setdefault(items, len(groups)) for term, items in products.items()}
    first: dict[tuple[int, int], WordRule] = {}
    for rule in rules:
        first.setdefault((group_of[rule.antecedent], group_of[rule.consequent]), rule)
    return list(first.values())


def _examples(
    run: store.StoredRun, products: dict[Term, Items], categories: CategoryNames
) -> dict[Term, str]:
    """A word alone can be obscure, so say how many products have it, and name the one that sells best."""
    sales = run.summary.order_counts
    best = {term: run.keys[max(items, key=sales.item)] for term, items in products.items() if items}
    names = Names.of(best.values())
    examples = dict.fromkeys(products, "")
    for term, key in best.items():
        count = len(products[term])
        text = ngettext(
            "%(term)s: %(count)s product, %(example)s.",
            "%(term)s: %(count)s products, such as %(example)s.",
            count,
        )
        examples[term] = text % {
            "term": term_name(term, categories),
            "count": number(count),
            "example": names[key],
        }
    return examples
