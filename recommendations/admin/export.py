"""Tables as CSV downloads that open safely in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from mining.spreadsheet import safe_cell
from recommendations.admin.wording import Names
from recommendations.decisions.index import DecisionBook
from recommendations.models import MiningRun, Rule
from recommendations.runs.rule_filter import RULE_KINDS
from recommendations.store import RulesGone
from recommendations.store.expressions import KeyIn

CHUNK = 5_000

Lines = Iterable[Sequence[Any]]


def download(name: str, header: Sequence[str], chunks: Iterable[Lines]) -> StreamingHttpResponse:
    disposition = {"Content-Disposition": content_disposition_header(True, name)}
    # The byte order mark tells Excel that this is UTF-8.
    text = chain(["\ufeff"], map(_as_csv, chain([[header]], chunks)))
    return StreamingHttpResponse(text, content_type="text/csv; charset=utf-8", headers=disposition)


def _as_csv(lines: Lines) -> str:
    text = StringIO()
    csv.writer(text).writerows(map(safe_cell, line) for line in lines)
    return text.getvalue()


def rules_download(run: MiningRun, rules: QuerySet[Rule]) -> StreamingHttpResponse:
    header = [
        *(_("If the order has"), _("It also has")),
        *(_("Orders"), _("Support"), _("Confidence"), _("Lift"), _("Conviction")),
        *(_("Decision"), _("Decided by"), _("Product ids"), _("Suggested product id")),
        *(_("Kind"), _("Customers")),
    ]
    ids, book = list(rules.values_list("pk", flat=True)), DecisionBook()
    chunks = (_read(run, ids[start : start + CHUNK]) for start in range(0, len(ids), CHUNK))
    return download(f"rules-run-{run.pk}.csv", header, (_rule_lines(chunk, book) for chunk in chunks))


def _read(run: MiningRun, ids: list[int]) -> list[Rule]:
    """If the run is retired meanwhile the download breaks off, rather than end short and look whole."""
    found = {rule.pk: rule for rule in run.rules.filter(KeyIn("pk", list(map(str, ids))))}
    if len(found) < len(ids):
        raise RulesGone(f"The rules of run {run.pk} are no longer kept.")
    return [found[pk] for pk in ids]


def _rule_lines(rules: Sequence[Rule], book: DecisionBook) -> Iterator[list[Any]]:
    book.read(key for rule in rules for key in rule.antecedent)
    names, decisions = Names.in_rules(rules), book.active()
    kinds = {later: str(label) for later, label in RULE_KINDS.items()}
    for rule in rules:
        decision = decisions.review(rule)
        yield [
            *(names.joined(rule.antecedent), names[rule.consequent]),
            *("" if rule.later else rule.count, rule.support, rule.confidence, rule.lift),
            rule.conviction,
            *((decision.get_kind_display(), decision.decided_by) if decision else ("", "")),
            *(" + ".join(rule.antecedent), rule.consequent),
            *(kinds[rule.later], rule.count if rule.later else ""),
        ]
