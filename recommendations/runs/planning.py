"""Decide from the orders and the catalogue whether a run has anything to do, and make its plan."""

import json
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from importlib.metadata import version
from typing import Any

import numpy as np

from mining.baskets import Baskets
from mining.ranking.catalogue import Catalogue, CodedCatalogue
from mining.ranking.fit import Plan, make_plan, prepare_catalogue
from mining.ranking.options import Options
from mining.ranking.tuning import tune
from mining.ranking.weights import Tuning
from mining.text import Likeness
from mining.text.updating import with_updated_neighbours
from recommendations import store
from recommendations.host.batches import Batch, Orders
from recommendations.host.texts import catalogue_of
from recommendations.models import MiningRun, Publication
from recommendations.models.clock import database_now
from recommendations.runs import lease
from recommendations.runs.attempts import Attempt
from recommendations.runs.margin_trial import try_margin_steps
from recommendations.runs.waiting import Hashes, hashes_of, waiting_changes, without_waiting

logger = logging.getLogger(__name__)
Phase, State = MiningRun.Phase, MiningRun.State

TUNING_LASTS = timedelta(days=7)
TUNING_HOLDS_WITHIN = 1.2  # of the number of orders that it was chosen on


@dataclass(frozen=True, eq=False)
class Prepared:
    plan: Plan
    keys: list[str]  # of the products, by the plan's item codes
    order_hashes: Hashes


def prepare(work: Attempt, read: Callable[[], Batch], options: Options) -> Prepared | None:
    """None, with the run finished, if the last one mined the same orders, catalogue and settings."""
    run, now, live = work.run, database_now(), MiningRun.in_state(State.LIVE)
    follows = None if run.findings.forced else live  # a forced run takes all orders and writes all rules
    with work.phase(Phase.READ):
        known = store.orders_taken(follows) if follows else None
        orders, order_hashes = _take_orders(run, read, known)
        catalogue = catalogue_of()
        orders = orders.with_unsold(catalogue.names)
        _note_digests(run, orders, catalogue)
        # The live run cannot be made again without orders that have gone. So changes to orders wait only for
        # as long as nothing else needs a run.
        same_shop = follows and follows.findings.shop_digest == run.findings.shop_digest
        changes = waiting_changes(order_hashes, known) if same_shop and known is not None else 0
    if not run.findings.forced and _ends_unchanged(run, now, changes):
        return None

    with work.phase(Phase.TUNE):
        baskets = orders.baskets
        likeness = _carried_likeness(run, now, live, catalogue, baskets.items, options)
        coded = prepare_catalogue(catalogue, baskets.items, options, likeness)
        tuning = _tuning(run, now, baskets, options, coded)
        run.note(base=follows.pk if follows and _can_share_rows(follows) else None)
        return Prepared(make_plan(baskets, options, coded, tuning), list(baskets.items), order_hashes)


def _take_orders(run: MiningRun, read: Callable[[], Batch], known: Hashes | None) -> tuple[Orders, Hashes]:
    """The orders that need not wait. `known` are those that the live run learnt from."""
    batch = read()
    found = len(batch.sizes)
    batch = batch if known is None else without_waiting(batch, known)
    orders = Orders.of(batch)
    run.order_count, run.line_count, run.left_out = len(orders.baskets), orders.lines, orders.left_out
    run.note(waiting_orders=found - run.order_count)
    return orders, hashes_of(batch)


def _note_digests(run: MiningRun, orders: Orders, catalogue: Catalogue) -> None:
    """By these a later run tells what has changed: the names, anything but the orders, or anything at all."""
    run.note(version=version("django-alsobought"))
    names = _digest(run.findings.version, {key: catalogue.names.get(key) for key in orders.baskets.items})
    shop = _digest(run.findings.version, run.settings, vars(catalogue))
    run.note(names_digest=names, shop_digest=shop)
    run.fingerprint = _digest(shop, orders.digest().hex())


def _digest(*values: Any) -> str:
    return sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _ends_unchanged(run: MiningRun, now: datetime, waiting: int) -> bool:
    """A held run and a discarded one stand until the orders change, and the live one unless it is damaged.

    `waiting` is the number of changed orders, if those are all that sets this run apart from the live one.
    """
    last = MiningRun.stored().filter(state__in=MiningRun.MINED).first()
    if last is None or last.state in (State.PREVIOUS, State.RETIRED):
        return False
    waiting = waiting if last.state == State.LIVE else 0
    if last.fingerprint != run.fingerprint and not waiting:
        return False
    if last.state in MiningRun.KEPT and not store.is_intact(last):
        logger.warning("The rules of run %s are damaged, so run %s mines them again.", last.pk, run.pk)
        return False
    run.note(waiting_orders=run.findings.waiting_orders + waiting)
    run.fingerprint = last.fingerprint
    with lease.atomic():
        lease.renew(run)
        if MiningRun.stored().filter(state=State.LIVE, fingerprint=run.fingerprint).exists():
            Publication.objects.update(refreshed_at=now)
        run.finish(State.UNCHANGED)
    logger.info("Run %s found no change since run %s.", run.pk, last.pk)
    return True


def _carried_likeness(
    run: MiningRun,
    now: datetime,
    live: MiningRun | None,
    catalogue: Catalogue,
    keys: Sequence[str],
    options: Options,
) -> Likeness | None:
    """The live run's likeness, brought up to date. Comparing all names can be most of a run's work.

    None if they are to be compared anew, as they are whenever the weights are fitted anew.
    """
    if live is None or not _tuning_holds(live, run, now):
        return None
    try:
        stored = store.load(live.pk)
    except store.RulesGone:  # this run has stalled, and later ones have retired the live one
        return None
    if not (earlier := stored.summary.likeness):  # a damaged summary has none
        return None
    earlier_codes = np.array([stored.codes.get(key, -1) for key in keys], np.intp)
    if live.findings.names_digest == run.findings.names_digest:
        return earlier.reordered(earlier_codes)
    likeness = catalogue.likeness(keys)
    return likeness and with_updated_neighbours(likeness, earlier, earlier_codes, options.threads)


def _tuning(
    run: MiningRun, now: datetime, baskets: Baskets, options: Options, catalogue: CodedCatalogue
) -> Tuning:
    """The last run's weights for the ranking while they hold, since fitting them takes long."""
    last = MiningRun.stored().filter(state__in=MiningRun.KEPT).first()
    holds = last is not None and _tuning_holds(last, run, now)
    if last and holds:
        tuning = Tuning.from_json(last.findings.tuning)
        run.note(tuned_at=last.findings.tuned_at, tuned_on_orders=last.findings.tuned_on_orders)
    else:
        tuning = tune(baskets, options, catalogue)
        run.note(tuned_at=now, tuned_on_orders=run.order_count)
    run.note(tuning=tuning.to_json(), hit_rates=tuning.hit_rates)
    try_margin_steps(baskets, options, catalogue, tuning, renew=not holds)
    return tuning


def _tuning_holds(last: MiningRun, run: MiningRun, now: datetime) -> bool:
    tuned = last.findings
    orders = tuned.tuned_on_orders
    return (
        (last.settings, tuned.version) == (run.settings, run.findings.version)
        and tuned.tuned_at is not None
        and now - tuned.tuned_at < TUNING_LASTS
        and orders / TUNING_HOLDS_WITHIN <= run.order_count <= orders * TUNING_HOLDS_WITHIN
    )


def _can_share_rows(live: MiningRun) -> bool:
    """Not if they are damaged: writing all rules anew is what repairs them."""
    with suppress(store.RulesGone):
        return store.is_intact(live)
    return False
