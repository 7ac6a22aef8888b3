"""Decide from code, as the admin does. Products are instances or primary keys; `by` names who decided."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db import connections, router
from django.db.models import QuerySet

from recommendations import kept_runs, store
from recommendations.host import categories
from recommendations.host.catalogue import rolled_up
from recommendations.host.keys import as_list
from recommendations.models import Decision, MiningRun, RuleKey
from recommendations.store.expressions import KeyIn

Kind = Decision.Kind
BATCH = 500


def approve(antecedent: Any, consequent: Any, by: str = "") -> bool:
    """False if that shows nothing: the rule is blocked, and stays so; or it waits for a run to find it."""
    approved = record([_decision(Kind.APPROVE, antecedent, consequent, by)])
    return bool(approved) and not without_rule(map(RuleKey.of, approved))


def block(antecedent: Any, consequent: Any, by: str = "") -> None:
    """Keep `consequent` out of the suggestions whenever all of `antecedent` is given."""
    record([_decision(Kind.BLOCK, antecedent, consequent, by)])


def unblock(antecedent: Any, consequent: Any) -> None:
    """Lift that block. An approval given before it holds again."""
    stored([_decision(Kind.BLOCK, antecedent, consequent)]).delete()


def hide(product: Any, by: str = "") -> None:
    """Never suggest the product."""
    record([_decision(Kind.HIDE, [], product, by)])


def block_categories(category: Any, suggested: Any, by: str = "") -> None:
    """Suggest nothing from `suggested` for products of `category`: instances, or values of CATEGORY_FIELD."""
    first, second = categories.key_of(category), categories.key_of(suggested)
    record([Decision(kind=Kind.BLOCK_CATEGORY, antecedent=[first], consequent=second, decided_by=by)])


def hide_category(category: Any, by: str = "") -> None:
    """Never suggest a product of the category."""
    record([Decision(kind=Kind.HIDE_CATEGORY, consequent=categories.key_of(category), decided_by=by)])


def pin(
    product: Any,
    suggested: Any,
    position: int = 1,
    starts_at: datetime | None = None,
    ends_at: datetime | None = None,
    by: str = "",
) -> None:
    """Show `suggested` for `product` at a position, counted from 1."""
    decision = _decision(Kind.PIN, product, suggested, by)
    decision.position, decision.starts_at, decision.ends_at = position, starts_at, ends_at
    record([decision])


def record(decisions: Iterable[Decision]) -> list[Decision]:
    """Store decisions, each replacing its like, and return them. Approvals of blocked rules are left out."""
    wanted = {decision.complete().subject: decision for decision in decisions}
    for blocked in blocks_on(each for each in wanted.values() if each.kind == Kind.APPROVE):
        del wanted[blocked.as_kind(Kind.APPROVE).subject]
    vendor = connections[router.db_for_write(Decision)].vendor
    return Decision.objects.bulk_create(
        wanted.values(),
        batch_size=BATCH,
        update_conflicts=True,
        update_fields=["position", "starts_at", "ends_at", "decided_by", "decided_at"],
        unique_fields=None if vendor == "mysql" else ["subject"],
    )


def stored(decisions: Iterable[Decision]) -> QuerySet[Decision]:
    """The stored decisions of the same kind and on the same products as these."""
    subjects = [decision.complete().subject for decision in decisions]
    return Decision.objects.using(router.db_for_write(Decision)).filter(KeyIn("subject", subjects))


def blocks_on(decisions: Iterable[Decision]) -> QuerySet[Decision]:
    return stored(decision.as_kind(Kind.BLOCK) for decision in decisions)


def without_rule(rules: Iterable[RuleKey]) -> set[RuleKey]:
    """Those that are a rule of neither the live run nor one that could be made live."""
    missing = set(rules)
    for run in MiningRun.stored().filter(state__in=kept_runs.STATES):
        if missing:
            with suppress(store.RulesGone):
                found = store.search(store.load(run.pk), store.RuleQuery(only=missing))
                missing -= set(map(RuleKey.of, found))
    return missing


def _decision(kind: str, antecedent: Any, consequent: Any, by: str = "") -> Decision:
    *given, suggested = rolled_up([*as_list(antecedent), consequent])
    return Decision(kind=kind, antecedent=set(given), consequent=suggested, decided_by=by)
