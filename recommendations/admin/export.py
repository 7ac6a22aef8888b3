"""Tables as CSV downloads that open safely in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain
from typing import Any

import numpy as np
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from mining.spreadsheet import safe_cell
from recommendations.admin import stored
from recommendations.admin.rows import Standing
from recommendations.admin.selection import Selection
from recommendations.admin.wording import Names

CHUNK = 5_000
MEASURES = ("count", "support", "confidence", "lift", "conviction")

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


def rules_download(selection: Selection) -> StreamingHttpResponse:
    header = [
        *(_("If the order has"), _("It also has")),
        *(_("Orders"), _("Support"), _("Confidence"), _("Lift"), _("Conviction")),
        *(_("Decision"), _("Decided by"), _("Product ids"), _("Suggested product id")),
    ]
    ids = np.fromiter(selection.ordered().values_list("pk", flat=True).iterator(), np.int64)
    chunks = (_rule_lines(ids[start : start + CHUNK].tolist()) for start in range(0, len(ids), CHUNK))
    return download(f"rules-run-{selection.run.pk}.csv", header, chunks)


def _rule_lines(ids: list[int]) -> Iterator[list[Any]]:
    rows = stored.numbered(ids).values_list("id", "antecedent", "consequent", *MEASURES, named=True)
    by_id: dict[int, Any] = {rule.id: rule for rule in rows}
    if len(by_id) < len(ids):  # a broken download, rather than a short file that looks whole
        raise LookupError("The run was retired while its rules were being exported.")
    names, standing = Names.in_rules(by_id.values()), Standing(by_id.values())
    for rule in map(by_id.__getitem__, ids):
        decision = standing.own(rule)
        yield [
            *(names.joined(rule.antecedent), names[rule.consequent]),
            *("inf" if value is None else value for value in rule[3:]),
            *((decision.get_kind_display(), decision.decided_by) if decision else ("", "")),
            *(" + ".join(rule.antecedent), rule.consequent),
        ]
