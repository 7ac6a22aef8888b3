"""The rules between categories, which fill up the lists of products with too little history."""

from django.contrib.admin import AdminSite
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.utils.html import format_html

from recommendations import store
from recommendations.admin.base import Context
from recommendations.admin.wording import CategoryNames, rule_count, sentence
from recommendations.decisions.index import DecisionIndex
from recommendations.models import RuleKey

PAGE = 50


def context(site: AdminSite, request: HttpRequest) -> Context:
    """By the name of the first category, and then from the best."""
    words = request.GET.get("q", "").strip()
    if not (live := store.live()):
        return {"words": words}
    listed = live.summary.word_rules.listed()
    listed = [each for each in listed if each.antecedent.kind == each.consequent.kind == "category"]
    rules = [RuleKey((each.antecedent.name,), each.consequent.name) for each in listed]
    names, index = CategoryNames.in_rules(rules), DecisionIndex.read([])
    found = [row for row, rule in enumerate(rules) if words.casefold() in names.arrow(rule).casefold()]
    found.sort(key=lambda row: names.joined(rules[row].antecedent).casefold())
    page = Paginator(found, PAGE).get_page(request.GET.get("page"))

    def describe(row: int) -> Context:
        rule = rules[row]
        given, then = (format_html("<b>{}</b>", names[key]) for key in (*rule.antecedent, rule.consequent))
        figures = listed[row].confidence, listed[row].lift, listed[row].count
        return {
            "key": str(rule),
            "sentence": sentence(given, then, *figures),
            "decision": index.barred_categories(rule.antecedent).get(rule.consequent),
        }

    return {"words": words, "page": page, "rows": list(map(describe, page)), "total": rule_count(len(found))}
