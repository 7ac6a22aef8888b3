"""Decide from code, as the admin does.

Products are instances or primary keys. Categories are instances or values of CATEGORY_FIELD, and channels
are instances or values of CHANNEL_FIELD. Deciding the same thing again, for the same channel, replaces the
earlier decision. Wrong dates or a wrong factor raise `ValidationError`.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, TypedDict, Unpack

from django.db import connections, router
from django.db.models import QuerySet
from django.utils import timezone

from recommendations import store
from recommendations.host import categories, channels, variants
from recommendations.host.keys import as_list
from recommendations.models import Decision, MiningRun, RuleKey
from recommendations.store.expressions import KeyIn

Kind = Decision.Kind
BATCH = 500


class Limits(TypedDict, total=False):
    """When and where a decision holds. By default it holds always, and in every channel."""

    starts_at: datetime | None
    ends_at: datetime | None
    yearly: bool
    channel: Any


def approve(antecedent: Any, consequent: Any, by: str = "", **limits: Unpack[Limits]) -> bool:
    """False if that shows nothing: the rule is blocked, and stays so; or it waits for a run to find it."""
    approved = _decide(Kind.APPROVE, _products(antecedent), variants.whole(consequent), by, **limits)
    return bool(approved) and not without_rule(map(RuleKey.of, approved))


def block(antecedent: Any, consequent: Any, by: str = "", **limits: Unpack[Limits]) -> None:
    """Keep `consequent` out of the suggestions whenever all of `antecedent` is given."""
    _decide(Kind.BLOCK, _products(antecedent), variants.whole(consequent), by, **limits)


def unblock(antecedent: Any, consequent: Any, channel: Any = None) -> None:
    """Lift that block. An approval given before it holds again."""
    keys = {"antecedent": _products(antecedent), "consequent": variants.whole(consequent)}
    stored([Decision(kind=Kind.BLOCK, channel=_channel(channel), **keys)]).delete()


def hide(product: Any, by: str = "", **limits: Unpack[Limits]) -> None:
    """Never suggest the product."""
    _decide(Kind.HIDE, [], variants.whole(product), by, **limits)


def block_categories(category: Any, suggested: Any, by: str = "", **limits: Unpack[Limits]) -> None:
    """Suggest nothing from the category `suggested` for products of `category`."""
    _decide(Kind.BLOCK_CATEGORY, [categories.key_of(category)], categories.key_of(suggested), by, **limits)


def hide_category(category: Any, by: str = "", **limits: Unpack[Limits]) -> None:
    """Never suggest a product of the category."""
    _decide(Kind.HIDE_CATEGORY, [], categories.key_of(category), by, **limits)


def pin(
    product: Any,
    suggested: Any,
    position: int = 1,
    starts_at: datetime | None = None,
    ends_at: datetime | None = None,
    by: str = "",
    *,
    yearly: bool = False,
    channel: Any = None,
) -> None:
    """Show `suggested` for `product` at a position, counted from 1."""
    limits = Limits(starts_at=starts_at, ends_at=ends_at, yearly=yearly, channel=channel)
    _decide(Kind.PIN, _products(product), variants.whole(suggested), by, position=position, **limits)


def pin_category(
    category: Any, suggested: Any, position: int = 1, *, by: str = "", **limits: Unpack[Limits]
) -> None:
    """Show the product `suggested` for every product of the category."""
    given = [categories.key_of(category)]
    _decide(Kind.PIN_CATEGORY, given, variants.whole(suggested), by, position=position, **limits)


def boost(product: Any, factor: float, *, by: str = "", **limits: Unpack[Limits]) -> None:
    """Multiply the product's score wherever it is a candidate. A factor under 1 buries it."""
    _decide(Kind.BOOST, [], variants.whole(product), by, factor=factor, **limits)


def boost_category(category: Any, factor: float, *, by: str = "", **limits: Unpack[Limits]) -> None:
    """Boost or bury every product of the category."""
    _decide(Kind.BOOST_CATEGORY, [], categories.key_of(category), by, factor=factor, **limits)


def boost_new(factor: float, *, by: str = "", **limits: Unpack[Limits]) -> None:
    """Boost or bury every product for as long as it is a new arrival."""
    _decide(Kind.BOOST_NEW, [], "", by, factor=factor, **limits)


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
        update_fields=["position", "factor", "starts_at", "ends_at", "yearly", "decided_by", "decided_at"],
        unique_fields=None if vendor == "mysql" else ["subject"],
    )


def stored(decisions: Iterable[Decision]) -> QuerySet[Decision]:
    """The stored decisions of the same kind, on the same products and for the same channel as these."""
    subjects = [decision.complete().subject for decision in decisions]
    return Decision.objects.using(router.db_for_write(Decision)).filter(KeyIn("subject", subjects))


def blocks_on(decisions: Iterable[Decision]) -> list[Decision]:
    """The blocks that are now in force on the same rules as these."""
    blocks, now = stored(decision.as_kind(Kind.BLOCK) for decision in decisions), timezone.now()
    return [each for each in blocks if each.is_current(now)]


def without_rule(rules: Iterable[RuleKey]) -> set[RuleKey]:
    """Those that are a rule of neither the live run nor one that could be made live."""
    missing = set(rules)
    for run in MiningRun.stored().filter(state__in=MiningRun.KEPT):
        missing -= store.found_in(run.rules, missing)
    return missing


def _decide(
    kind: str, antecedent: Iterable[str], consequent: str, by: str, channel: Any = None, **fields: Any
) -> list[Decision]:
    decision = Decision(kind=kind, antecedent=antecedent, consequent=consequent, decided_by=by, **fields)
    decision.channel = _channel(channel)
    decision.clean()
    return record([decision])


def _products(products: Any) -> set[str]:
    return set(map(variants.whole, as_list(products)))


def _channel(channel: Any) -> str:
    return channels.key_of(channel) or ""
