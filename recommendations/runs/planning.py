"""Decide from the orders and the catalogue whether a run has anything to do, and make its plan."""

import json
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256
from importlib.metadata import version

import numpy as np
from numpy.typing import NDArray

from mining.ranking.fit import Plan, make_plan, prepare_catalogue
from mining.ranking.options import Options
from mining.ranking.tuning import tune
from mining.ranking.weights import Tuning
from mining.text import Likeness
from recommendations import store
from recommendations.host.batches import Batch, Orders
from recommendations.host.texts import catalogue_of
from recommendations.models import MiningRun, Publication
from recommendations.models.clock import database_now
from recommendations.runs import lease
from recommendations.runs.attempts import Attempt
from recommendations.runs.margin_trial import try_margin_steps
from recommendations.runs.waiting import hashes_of, waiting_changes, without_waiting

logger = logging.getLogger(__name__)
Phase, State = MiningRun.Phase, MiningRun.State

TUNING_LASTS = timedelta(days=7)
TUNING_HOLDS_WITHIN = 1.2  # of the number of orders that it was chosen on


@dataclass(frozen=True, eq=False)
class Prepared:
    plan: Plan
    keys: list[str]  # of the products, by the plan's item codes
    order_hashes: NDArray[np.uint64]


def prepare(work: Attempt, read: Callable[[], Batch], options: Options) -> Prepared | None:
    """None, with the run finished, if the last one mined the same orders, catalogue and settings."""
    run, now, live = work.run, database_now(), MiningRun.in_state(State.LIVE)
    forced = run.findings.forced
    with work.phase(Phase.READ):
        batch = read()
        found = len(batch.sizes)
        known = store.orders_taken(live) if live and not forced else None
        batch = batch if known is None else without_waiting(batch, known)
        catalogue = catalogue_of()
        orders, order_hashes = Orders.of(batch).with_unsold(catalogue.names), hashes_of(batch)
        del batch
        baskets = orders.baskets
        run.order_count, run.line_count, run.left_out = len(baskets), orders.lines, orders.left_out
        run.note(version=version("django-alsobought"), waiting_orders=found - len(baskets))
        others = json.dumps([run.findings.version, run.settings, vars(catalogue)], sort_keys=True)
        run.fingerprint = sha256(orders.digest() + others.encode()).hexdigest()
        run.note(shop_digest=sha256(others.encode()).hexdigest())
        # The live run cannot be made again without orders that have gone. So changes to orders wait only for
        # as long as nothing else needs a run.
        same_shop = live and live.findings.shop_digest == run.findings.shop_digest
        changes = waiting_changes(order_hashes, known) if same_shop and known is not None else 0
    if not forced and _ends_unchanged(run, now, changes):
        return None

    with work.phase(Phase.TUNE):
        names = sorted((key, catalogue.names.get(key)) for key in baskets.items)
        run.note(names_digest=sha256(json.dumps([run.findings.version, names]).encode()).hexdigest())
        coded = prepare_catalogue(
            catalogue, baskets.items, options, _known_likeness(run, live, baskets.items)
        )
        last = MiningRun.stored().filter(state__in=MiningRun.KEPT).first()
        keeps_tuning = last is not None and _tuning_holds(last, run, now)
        if last and keeps_tuning:
            tuning = Tuning.from_json(last.findings.tuning)
            run.note(tuned_at=last.findings.tuned_at, tuned_on_orders=last.findings.tuned_on_orders)
        else:
            tuning = tune(baskets, options, coded)
            run.note(tuned_at=now, tuned_on_orders=run.order_count)
        try_margin_steps(baskets, options, coded, tuning, renew=not keeps_tuning)
        base = live.pk if live and not forced else None
        run.note(tuning=tuning.to_json(), hit_rates=tuning.hit_rates, base=base)
        return Prepared(make_plan(baskets, options, coded, tuning), list(baskets.items), order_hashes)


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


def _known_likeness(run: MiningRun, live: MiningRun | None, keys: Sequence[str]) -> Likeness | None:
    """The live run's, if no name has changed since. Comparing the names can be most of a run's work."""
    if live is None or live.findings.names_digest != run.findings.names_digest:
        return None
    with suppress(store.RulesGone):  # this run has stalled, and later ones have retired the live one
        stored = store.load(live.pk)
        if likeness := stored.summary.likeness:  # a damaged summary has none
            return likeness.reordered(np.array([stored.codes[key] for key in keys], np.intp))
    return None


def _tuning_holds(last: MiningRun, run: MiningRun, now: datetime) -> bool:
    tuned = last.findings
    orders = tuned.tuned_on_orders
    return (
        (last.settings, tuned.version) == (run.settings, run.findings.version)
        and tuned.tuned_at is not None
        and now - tuned.tuned_at < TUNING_LASTS
        and orders / TUNING_HOLDS_WITHIN <= run.order_count <= orders * TUNING_HOLDS_WITHIN
    )
