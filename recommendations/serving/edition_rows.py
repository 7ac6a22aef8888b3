"""The one statement that reads an edition: rules, decisions and the version, which therefore always agree."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import connections, router
from django.utils import timezone

from recommendations.expressions import among, seconds
from recommendations.models import Decision, MiningRun, Publication, Rule


class Row(NamedTuple):
    """A rule, a decision or the edition itself."""

    kind: str
    id: int
    lead: str
    antecedent: str
    consequent: str
    text: Any  # a rule's ranks; the edition's ranking
    first: Any  # a rule's score; seconds until a pin starts
    second: Any  # a rule's cart score; seconds until a pin ends
    confidence: float
    lift: float
    number: int  # a rule's count; a pin's position


def read_rows(keys: Sequence[str], known_version: str | None) -> list[Row]:
    """Rules and decisions for `keys`; and what holds everywhere, unless the version is known."""
    db = connections[router.db_for_read(Publication)]
    rules, decisions, publication, runs = (m._meta.db_table for m in (Rule, Decision, Publication, MiningRun))
    lead = Rule._meta.get_field("lead")
    (wanted, values), _ = among(db.ops.quote_name("lead"), lead, keys or ["\t"], db)
    live = f"FROM {runs} WHERE state = '{MiningRun.State.LIVE}' LIMIT 1"
    decision = f"""
        SELECT kind, id, "lead", antecedent, consequent, NULL,
            {seconds("starts_at", db)} - {seconds("%s", db)},
            {seconds("ends_at", db)} - {seconds("%s", db)}, 0, 0, "position" FROM {decisions}"""
    sql = f"""
        SELECT 'rule', id, "lead", antecedent, consequent, ranks, score, cart_score, confidence, lift, "count"
        FROM {rules} WHERE run_id = (SELECT id {live}) AND {wanted}
        UNION ALL {decision} WHERE {wanted}
        UNION ALL {decision} WHERE "lead" = '' AND NOT EXISTS (SELECT 1 FROM {publication} WHERE version = %s)
        UNION ALL SELECT 'edition', 0, version, '', '',
            CASE WHEN version = %s THEN NULL ELSE (SELECT ranking {live}) END, 0, 0, 0, 0, 0
        FROM {publication}
    """.replace('"', db.ops.quote_name("x")[0])
    now = [db.ops.adapt_datetimefield_value(timezone.now())] * 2
    with db.cursor() as cursor:
        cursor.execute(sql, [*values, *now, *values, *now, known_version, known_version])
        return list(map(Row._make, cursor.fetchall()))
