import sqlite3
from dataclasses import fields, replace
from types import SimpleNamespace

import numpy as np
import pytest
from django.db import connection

from mining.ranking.rules import RuleTable
from recommendations import store
from recommendations.models import MiningRun, Rule, RunProduct, ShardPart, SummaryPart
from tests.recommendations.store.shops import all_rules, random_rules, store_run, unfenced, write

pytestmark = pytest.mark.usefixtures("db")


def as_lists(table):
    columns = {field.name: getattr(table, field.name).tolist() for field in fields(table)}
    return columns | {"antecedent": [[code for code in row if code >= 0] for row in columns["antecedent"]]}


def assert_holds(run, table):
    stored = store.load(run.pk)
    assert as_lists(RuleTable.join(list(stored.tables(range(len(stored.keys))).values()))) == as_lists(table)
    assert store.is_intact(run)


def recounted(table, leads):
    return replace(table, antecedent_count=table.antecedent_count + np.isin(table.leads, leads))


def rewritten_leads(run):
    return set(run.rules.filter(first_run=run.pk).values_list("lead", flat=True))


def end(run, state="retired"):
    MiningRun.objects.filter(pk=run.pk).update(state=state)
    store.drop_unused(unfenced)


@pytest.mark.parametrize("width", [1, 3, 7])
def test_rules_come_back_as_they_were_written(width, django_assert_num_queries):
    keys, table, summary = random_rules(width=width)
    run = store_run(keys, table, summary)
    assert_holds(run, table)
    stored = store.load(run.pk)
    with django_assert_num_queries(1):
        apart = stored.tables([30, 7, 30, 0])
    assert {lead: as_lists(rules) for lead, rules in apart.items()} == {
        lead: as_lists(table.of_lead(lead)) for lead in (0, 7, 30)
    }
    assert (stored.keys, stored.summary.customer_counts.tolist()) == (keys, summary.customer_counts.tolist())


def test_a_run_of_several_batches_is_written_shared_and_deleted():
    keys, table, summary = random_rules(keys=list(map(str, range(1500))), rules=25_000)
    table.count[0] = table.antecedent_count[0] = 2**30 - 1
    first = store_run(keys, table, summary)
    assert_holds(store_run(keys, table, summary, base=first), table)
    assert Rule.stored.count() == len(table)
    MiningRun.objects.update(state="retired")
    store.drop_unused(unfenced)
    assert not Rule.stored.exists()


def test_a_writer_keeps_the_database_that_it_began_in(settings):
    """A router that chooses a shop's database by thread knows of no shop in a writing thread."""
    keys, table, summary = random_rules()
    writer = store.RunWriter(1, keys, summary, unfenced)
    (batch,) = writer.batches(np.arange(len(keys)), table)
    settings.DATABASE_ROUTERS = [SimpleNamespace(db_for_write=lambda model, **hints: "another shop's")]
    writer.write(batch)
    assert Rule.stored.count() == len(table)


def test_a_run_with_no_rules_or_products_opens():
    _, _, summary = random_rules()
    run = store_run([], RuleTable.join([]), summary.of_counts(np.empty(0), 0))
    assert (store.load(run.pk).tables([]), list(run.rules), store.is_intact(run)) == ({}, [], True)


def test_a_run_writes_only_the_leads_that_changed():
    keys, table, summary = random_rules()
    first = store_run(keys, table, summary)
    changed = recounted(table, [20, 33])
    changed = changed.take(changed.leads != 25)
    grown = summary.of_counts(np.append(summary.order_counts, 1), 1003)
    grown = replace(grown, customer_count=500, customer_counts=grown.order_counts)
    second = store_run([*keys, "new"], changed, grown, base=first)
    assert Rule.stored.count() == len(table) + np.isin(table.leads, [20, 33]).sum()
    assert_holds(first, table)
    assert_holds(second, changed)
    shared = second.rules.filter(first_run=first.pk, later=False).first()
    assert (shared.support, first.rules.get(pk=shared.pk).support) == (
        shared.count / 1003,
        shared.count / 1000,
    )


@pytest.mark.parametrize(("tolerance", "rewritten"), [(0, [20, 21]), (0.1, [21])])
def test_a_lead_is_rewritten_once_a_score_has_moved_enough(tolerance, rewritten):
    keys, table, summary = random_rules()
    base = store_run(keys, table, summary)
    table.score[table.leads.searchsorted([20, 21])] *= [1.05, 1.2]
    run = store_run(keys, table, summary, base=base, tolerance=tolerance)
    assert rewritten_leads(run) == {keys[lead] for lead in rewritten}


def test_small_moves_of_a_score_add_up():
    keys, table, summary = random_rules()
    run, rewritten = store_run(keys, table, summary), []
    for _ in range(4):
        table.cart_score[table.leads.searchsorted(20)] *= 1.07
        run = store_run(keys, table, summary, base=run, tolerance=0.1)
        rewritten.append(rewritten_leads(run))
    assert rewritten == [set(), {keys[20]}, set(), {keys[20]}]


@pytest.mark.parametrize("column", ["consequent", "later", "count", "antecedent_count", "antecedent"])
def test_a_lead_is_rewritten_whatever_changed_in_a_rule(column):
    keys, table, summary = random_rules()
    base, row = store_run(keys, table, summary), np.flatnonzero(table.sizes > 1)[-1]
    getattr(table, column)[(row, 1) if column == "antecedent" else row] ^= True
    assert rewritten_leads(store_run(keys, table, summary, base=base)) == {keys[table.leads[row]]}


def test_rows_are_shared_although_the_products_have_other_codes():
    keys, table, summary = random_rules(width=1)
    base, last = store_run(keys, table, summary), len(keys) - 1
    recoded = replace(table, antecedent=last - table.antecedent, consequent=last - table.consequent)
    run = store_run(keys[::-1], recoded.take(slice(None, None, -1)), summary, base=base)
    assert (rewritten_leads(run), run.rules.count()) == (set(), len(table))


def test_a_batch_that_is_delivered_twice_is_written_once():
    keys, table, summary = random_rules()
    for _ in range(2):
        write(store.RunWriter(1, keys, summary, unfenced), len(keys), table)
    assert (Rule.stored.count(), RunProduct.objects.count()) == (len(table), len(keys))


def test_nothing_is_written_or_deleted_past_the_fence():
    def fence():
        raise PermissionError

    keys, table, summary = random_rules()
    run = store_run(keys, table, summary, "retired")
    (batch,) = store.RunWriter(run.pk + 1, keys, summary, unfenced).batches(np.arange(len(keys)), table)
    before = [model._default_manager.count() for model in (Rule, RunProduct, SummaryPart)]
    writer = store.RunWriter(run.pk + 1, keys, summary, fence)
    for step in (
        lambda: writer.batches(np.arange(len(keys)), table, shard=1),
        lambda: writer.write(batch),
        lambda: writer.finish(0, np.empty(0)),
        lambda: store.drop_unused(fence),
    ):
        with pytest.raises(PermissionError):
            step()
    assert [model._default_manager.count() for model in (Rule, RunProduct, SummaryPart)] == before


@pytest.mark.parametrize("seed", range(2))
def test_kept_runs_stay_whole_and_no_other_row_stays(seed):
    random = np.random.default_rng(seed)
    keys, table, summary = random_rules(seed, rules=200)
    kept = {store_run(keys, table, summary): table}
    for _ in range(10):
        base = [*kept][random.integers(len(kept))]
        table = recounted(kept[base], random.choice(len(keys), random.integers(1, 25)))
        kept[store_run(keys, table, summary, base=base)] = table
        if len(kept) > 2:
            end(old := [*kept][random.integers(3)])
            del kept[old]
        for run, rules in kept.items():
            assert_holds(run, rules)
        assert Rule.stored.count() == len({rule.id for run in kept for rule in all_rules(run)})
    for run in kept:
        end(run)
    assert [model._default_manager.count() for model in (Rule, RunProduct, SummaryPart)] == [0, 0, 0]


def test_reading_a_run_that_has_gone_is_an_error_and_not_a_short_list():
    run = store_run(*random_rules())
    stored = store.load(run.pk)
    end(run)
    for read in (lambda: stored.tables([30]), lambda: store.load(run.pk)):
        with pytest.raises(store.RulesGone):
            read()


def test_arrays_pass_between_shards_and_go_when_the_run_ends():
    run = MiningRun.objects.create(state="running")
    arrays = {"codes": np.arange(3_000_000)[::2], "keys": np.array([b"tea", b""]), "none": np.empty((0, 3))}
    store.save_arrays(ShardPart, run.pk, "baskets", arrays | {"total": np.asarray(7)}, unfenced)
    store.save_arrays(ShardPart, run.pk, "baskets", {"codes": np.arange(5)}, unfenced)  # delivered twice
    store.drop_unused(unfenced)
    np.testing.assert_equal(store.load_arrays(ShardPart, run.pk, "baskets"), arrays | {"total": 7})
    end(run, "live")
    with pytest.raises(store.RulesGone):
        store.load_arrays(ShardPart, run.pk, "baskets")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="PostgreSQL's log")
def test_arrays_that_shards_pass_stay_out_of_the_log():
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_current_wal_insert_lsn()::text")
        before = cursor.fetchone()
        store.save_arrays(
            ShardPart, 1, "baskets", {"codes": np.random.default_rng(0).random(10**6)}, unfenced
        )
        cursor.execute("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", before)
        assert cursor.fetchone()[0] < 1_000_000


@pytest.mark.skipif(connection.vendor != "sqlite", reason="SQLite's limit")
def test_the_lowest_limit_on_variables_is_enough():
    usual = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
    try:
        keys, table, summary = random_rules(keys=list(map(str, range(1200))), rules=3000)
        assert_holds(run := store_run(keys, table, summary, base=store_run(keys, table, summary)), table)
        end(run)
    finally:
        connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, usual)
