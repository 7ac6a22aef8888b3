"""Decide from the orders what a run has to do: nothing, the products that changed, or everything."""

import json
import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from hashlib import sha256
from importlib.metadata import version

from mining.gather import recode
from mining.ranking.fit import Plan, make_plan
from mining.ranking.options import Options
from mining.ranking.tuning import tune
from mining.ranking.weights import Tuning
from recommendations import kept_runs, store
from recommendations.host.batches import Batch, Orders
from recommendations.host.reading import read_categories
from recommendations.models import MiningRun, Publication
from recommendations.models.clock import database_now
from recommendations.runs import lease
from recommendations.runs.attempts import Attempt

logger = logging.getLogger(__name__)
Phase, State = MiningRun.Phase, MiningRun.State

SCORES_LAST = timedelta(days=1)
TUNING_LASTS = timedelta(days=7)
TUNING_HOLDS_WITHIN = 1.2  # of the number of orders that it was chosen on


def prepare(work: Attempt, read: Callable[[], Batch], options: Options, force: bool) -> Plan | None:
    """None, with the run finished, if the last one mined the same orders with the same settings.

    The plan's items are the store's product codes.
    """
    run, now = work.run, database_now()
    with work.phase(Phase.READ):
        orders = Orders.of(read())
        categories = read_categories(orders.baskets.items)
        run.order_count, run.line_count, run.left_out = len(orders.baskets), orders.lines, orders.left_out
        run.note(version=version("django-alsobought"))
        others = json.dumps([run.findings.version, run.settings, categories], sort_keys=True)
        run.fingerprint = sha256(orders.digest() + others.encode()).hexdigest()
    if not force and _ends_unchanged(run, now):
        return None

    with work.phase(Phase.TUNE):
        keys, codes = store.assign_codes(orders.baskets.items)
        baskets = replace(orders.baskets, items=keys)
        recode(baskets.codes, codes, baskets.codes)
        del orders
        last = MiningRun.stored().filter(state__in=kept_runs.STATES).first()
        if last and _tuning_holds(last, run, now):
            tuning = Tuning.from_json(last.findings.tuning)
            base = None if force or _scores_are_old(last, now) else last
            run.note(tuned_at=last.findings.tuned_at, tuned_on_orders=last.findings.tuned_on_orders)
        else:
            tuning, base = tune(baskets, options, categories), None
            run.note(tuned_at=now, tuned_on_orders=run.order_count)
        incremental = store.start(run, base)
        run.note(
            tuning=tuning.to_json(),
            hit_rates=tuning.hit_rates,
            incremental=incremental,
            rescored_at=base.findings.rescored_at if base and incremental else now,
        )
        return make_plan(baskets, options, categories, tuning)


def _ends_unchanged(run: MiningRun, now: datetime) -> bool:
    """A rollback, a held run and a discarded one all stand until the orders change."""
    last = MiningRun.stored().filter(state__in=MiningRun.MINED).first()
    if last is None or last.fingerprint != run.fingerprint:
        return False
    if last.state == State.LIVE and last.findings.incremental and _scores_are_old(last, now):
        return False
    with lease.atomic():
        lease.renew(run)
        if MiningRun.stored().filter(state=State.LIVE, fingerprint=run.fingerprint).exists():
            Publication.objects.update(refreshed_at=now)
        run.finish(State.UNCHANGED)
    logger.info("Run %s found no change since run %s.", run.pk, last.pk)
    return True


def _scores_are_old(run: MiningRun, now: datetime) -> bool:
    rescored_at = run.findings.rescored_at
    return rescored_at is None or now - rescored_at >= SCORES_LAST


def _tuning_holds(last: MiningRun, run: MiningRun, now: datetime) -> bool:
    tuned = last.findings
    orders = tuned.tuned_on_orders
    return (
        (last.settings, tuned.version) == (run.settings, run.findings.version)
        and tuned.tuned_at is not None
        and now - tuned.tuned_at < TUNING_LASTS
        and orders / TUNING_HOLDS_WITHIN <= run.order_count <= orders * TUNING_HOLDS_WITHIN
    )
