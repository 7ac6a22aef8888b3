"""Tables as CSV downloads that open safely in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from mining.spreadsheet import safe_cell
from recommendations.admin.wording import Names
from recommendations.decisions.index import DecisionIndex
from recommendations.rule_filter import RULE_KINDS
from recommendations.store import Matches, RuleRecord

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


def rules_download(matches: Matches) -> StreamingHttpResponse:
    """If the run is retired meanwhile the download breaks off, rather than end short and look whole."""
    header = [
        *(_("If the order has"), _("It also has")),
        *(_("Orders"), _("Support"), _("Confidence"), _("Lift"), _("Conviction")),
        *(_("Decision"), _("Decided by"), _("Product ids"), _("Suggested product id")),
        *(_("Kind"), _("Customers")),
    ]
    name = f"rules-run-{matches.stored.run_id}.csv"
    return download(name, header, map(_rule_lines, matches.chunks(CHUNK)))


def _rule_lines(rules: Sequence[RuleRecord]) -> Iterator[list[Any]]:
    names, index = Names.in_rules(rules), DecisionIndex.for_rules(rules)
    kinds = {later: str(label) for later, label in RULE_KINDS.items()}
    for rule in rules:
        decision = index.review(rule)
        yield [
            *(names.joined(rule.antecedent), names[rule.consequent]),
            *("" if rule.later else rule.count, rule.support, rule.confidence, rule.lift),
            "inf" if rule.conviction is None else rule.conviction,
            *((decision.get_kind_display(), decision.decided_by) if decision else ("", "")),
            *(" + ".join(rule.antecedent), rule.consequent),
            *(kinds[rule.later], rule.count if rule.later else ""),
        ]
