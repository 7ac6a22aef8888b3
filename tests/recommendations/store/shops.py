"""Synthetic rules, and runs that store them with no mining."""

from collections import namedtuple
from dataclasses import replace

import numpy as np

from mining.ranking.rules import RuleTable
from mining.ranking.summary import Summary
from recommendations import store
from recommendations.models import MiningRun, Rule

Record = namedtuple(
    "Record",
    "id run antecedent consequent later count antecedent_count support confidence lift conviction "
    "score cart_score",
)


def random_rules(seed=0, keys=None, rules=600, width=3):
    """Keys, a table of about so many different rules, and a summary that their counts fit."""
    random = np.random.default_rng(seed)
    keys = keys or [str(number) for number in range(1, 41)]
    drawn = random.integers(0, len(keys), (rules, width + 1), np.int32)
    later = random.random(rules) < 0.15
    sizes = np.where(later, 1, random.choice([1, 1, *range(1, width + 1)], rules))
    antecedent = -np.sort(-np.where(np.arange(width) < sizes[:, None], drawn[:, 1:], -1))
    distinct = (np.diff(np.sort(drawn)) > 0).all(axis=1)
    rows = np.column_stack([antecedent[:, 0], drawn[:, 0], later, antecedent[:, 1:]])[distinct]
    rows = rows[np.lexsort(rows.T[::-1])]
    rows = rows[np.diff(rows, axis=0, prepend=-2).any(axis=1)]
    count = random.integers(2, 20, len(rows), np.int32)
    table = RuleTable(
        antecedent=np.delete(rows, [1, 2], axis=1),
        consequent=rows[:, 1].copy(),
        later=rows[:, 2] > 0,
        count=count,
        antecedent_count=count + random.integers(0, 6, len(rows), np.int32) ** 2,
        score=random.random(len(rows), np.float32),
        cart_score=random.random(len(rows), np.float32),
    )
    sold = np.sort(random.integers(100, 400, len(keys), np.int32))[::-1]
    return keys, table, replace(Summary.of_counts(sold, 1000), customer_count=500, customer_counts=sold // 2)


def write(writer, leads, table, base=None, tolerance=0):
    return sum(map(writer.write, writer.batches(np.arange(leads), table, base and base.pk, tolerance)))


def store_run(keys, table, summary, state="live", base=None, tolerance=0):
    """A finished run. A live one puts the one before it aside."""
    run = MiningRun.objects.create(state="running")
    writer = store.RunWriter(run.pk, keys, summary, unfenced)
    write(writer, len(keys), table, base, tolerance)
    stored = writer.finish(store.checksum_of(table), np.empty((2, 0), np.uint64))
    if state == "live":
        MiningRun.objects.filter(state="live").update(state="previous")
    run.advance(
        "running",
        state=state,
        finished_at=run.created_at,
        rule_count=stored.rule_count,
        order_count=summary.order_count,
        customer_count=summary.customer_count,
        product_count=len(keys),
        covered_products=np.count_nonzero(stored.sizes),
    )
    return run


def unfenced():
    """The fence of a process that is sure to be alone."""


def all_rules(run=None):
    """Every figure of a run's rules, by default the live run's, with the strongest rule first."""
    rules = run.rules if run else Rule.objects.all()
    return [Record(*row) for row in rules.order_by("-score", "pk").values_list(*Record._fields)]
