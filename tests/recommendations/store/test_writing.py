import sqlite3
from dataclasses import fields, replace
from types import SimpleNamespace

import numpy as np
import pytest
from django.db import IntegrityError, connection

from mining.ranking.rules import RuleTable
from recommendations import store
from recommendations.models import Blob, MiningRun, Rule, RuleBlock
from recommendations.store import cleaning, codes, sql
from recommendations.store.blocks import IDS_A_BLOCK
from tests.recommendations.store.shops import all_rules, begin_run, random_rules, store_run

pytestmark = pytest.mark.usefixtures("db", "small_pieces")


def as_lists(table):
    columns = {field.name: getattr(table, field.name).tolist() for field in fields(table)}
    return columns | {"antecedent": [[code for code in row if code >= 0] for row in columns["antecedent"]]}


def assert_holds(run, table):
    """In its rows, and in the columns that searches read."""
    stored = store.load(run.pk)
    assert as_lists(stored.table(range(len(stored.keys)))) == as_lists(table)
    best_first = store.search(stored, store.RuleQuery(order="-score"))
    assert [rule.score for rule in best_first] == sorted(table.score.tolist(), reverse=True)


def recounted(table, leads):
    return replace(table, antecedent_count=table.antecedent_count + np.isin(table.leads, leads))


def end(run, state="retired"):
    MiningRun.objects.filter(pk=run.pk).update(state=state)
    store.drop_unused()


@pytest.mark.parametrize("width", [1, 3, 7])
def test_rules_come_back_as_they_were_written(width, django_assert_num_queries):
    keys, table, summary = random_rules(width=width)
    run = store_run(keys, table, summary)
    assert_holds(run, table)
    with django_assert_num_queries(2):
        stored = store.load(run.pk)
        apart = stored.tables([30, 7, 30, 0])
    assert {lead: as_lists(rules) for lead, rules in apart.items()} == {
        lead: as_lists(table.of_lead(lead)) for lead in (0, 7, 30)
    }
    assert (stored.keys, stored.summary.customer_counts.tolist()) == (keys, summary.customer_counts.tolist())


def test_a_writer_keeps_the_database_that_it_began_in(settings):
    """A router that chooses a shop's database by thread knows of no shop in a writing thread."""
    keys, table, summary = random_rules()
    run = begin_run(keys)
    writer = store.RuleWriter(run)
    settings.DATABASE_ROUTERS = [SimpleNamespace(db_for_write=lambda model, **hints: "another shop's")]
    writer.write(np.arange(len(keys)), table)
    writer.finish(summary, table.digests(len(keys)))
    assert_holds(run, table)


def test_the_largest_counts_and_codes_are_kept():
    keys, table, summary = random_rules(keys=list(map(str, range(33_000))), rules=50)
    table.consequent[:2], table.count[0], table.antecedent_count[0] = (32_767, 32_768), 2**31 - 1, 2**31 - 1
    run = store_run(keys, table, summary)
    assert_holds(run, table)
    assert len(store.search(store.live(), store.RuleQuery(product="32768", min_count=2))) >= 1
    assert len(store.search(store.live(), store.RuleQuery(min_count=2**31 - 1))) == 1


def test_a_run_with_no_rules_or_products_opens():
    _, _, summary = random_rules()
    run = store_run([], RuleTable.join([]), summary.of_counts(np.empty(0), 0))
    store.drop_unused()
    stored = store.load(run.pk)
    assert list(store.search(stored, store.RuleQuery(order="lift", product="1", not_in=stored))) == []
    assert len(stored.table([])) == 0


def test_codes_are_stable_and_any_key_is_kept():
    odd = ["a", "A", "a ", 'é🍵"|%s\\']
    assert store.assign_codes(odd)[1].tolist() == [0, 1, 2, 3]
    for number in range(12):
        keys, given = store.assign_codes([f"new {number}", "A"])
        assert given.tolist() == [4 + number, 1]
    assert keys == [*odd, *(f"new {number}" for number in range(12))]


def test_two_runs_cannot_give_one_code_to_two_products(monkeypatch):
    store.assign_codes(["tea"])
    with monkeypatch.context() as stalled:
        stalled.setattr(codes, "keys_in", lambda additions: [])  # as read before tea had its code
        with pytest.raises(IntegrityError):
            store.assign_codes(["mug"])
    assert store.assign_codes([])[0] == ["tea"]


def test_a_run_writes_only_the_leads_that_changed():
    keys, table, summary = random_rules()
    first = store_run(keys, table, summary)
    changed = recounted(table, [20, 33])
    changed = changed.take(changed.leads != 25)
    grown = summary.of_counts(np.append(summary.order_counts, 1), 1003)
    second = store_run([*keys, "new"], changed, grown, base=first)
    assert Rule.objects.count() == len(table) + np.isin(table.leads, [20, 33]).sum()
    assert_holds(first, table)
    assert_holds(second, changed)
    shared = next(rule for rule in all_rules(second) if not rule.later)
    assert shared.id in {rule.id for rule in all_rules(first)}
    assert shared.support == shared.count / 1003


def test_leads_that_need_no_mining_keep_their_rules_unless_they_no_longer_sell():
    keys, table, summary = random_rules()
    run = begin_run(keys, store_run(keys, table, summary))
    writer, changed = store.RuleWriter(run), recounted(table, [20])
    summary.order_counts[30] = 0
    leads = writer.changed(np.flatnonzero(summary.order_counts), changed.digests(len(keys)))
    assert leads.tolist() == [20]
    assert writer.write(leads, changed.of_lead(20)) == len(changed.of_lead(20))
    writer.finish(summary, changed.digests(len(keys)))
    assert_holds(run, changed.take(changed.leads != 30))


def test_a_shard_may_die_half_way_and_be_delivered_twice():
    keys, table, summary = random_rules()
    run = begin_run(keys)

    def die(fraction):
        if fraction > 0.1:
            raise SystemExit

    with pytest.raises(SystemExit):
        store.RuleWriter(run).write(np.arange(len(keys)), table, die)
    for parity in (0, 1, 0):
        store.drop_unused()
        store.RuleWriter(run).write(np.arange(parity, len(keys), 2), table.take(table.leads % 2 == parity))
    store.RuleWriter(run).finish(summary, table.digests(len(keys)))
    end(run, "live")
    assert_holds(run, table)
    assert Rule.objects.count() == len(table)


def test_a_running_run_keeps_its_base_even_when_that_is_discarded():
    keys, table, summary = random_rules()
    base = store_run(keys, table, summary, "held")
    run = begin_run(keys, base)
    end(base, "discarded")
    store.RuleWriter(run).finish(summary, table.digests(len(keys)))
    end(run, "live")
    assert_holds(run, table)
    assert not store.start(begin_run(keys), base)
    with pytest.raises(store.RulesGone):
        store.load(base.pk)


@pytest.mark.parametrize("seed", range(3))
def test_kept_runs_stay_whole_and_the_table_stays_small(seed):
    random = np.random.default_rng(seed)
    keys, table, summary = random_rules(seed)
    kept = {store_run(keys, table, summary): table}
    for _ in range(12):
        base = [*kept][random.integers(len(kept))]
        table = recounted(kept[base], random.choice(len(keys), random.integers(1, 25)))
        kept[store_run(keys, table, summary, base=base)] = table
        if len(kept) > 2:
            end(old := [*kept][random.integers(3)])
            del kept[old]
        for run, rules in kept.items():
            assert_holds(run, rules)
        assert Rule.objects.count() <= 2 * len({rule.id for run in kept for rule in all_rules(run)})
    for run in kept:
        end(run)
    assert (Rule.objects.count(), RuleBlock.objects.count()) == (0, 0)
    assert list(Blob.objects.values_list("owner", flat=True)) == ["products"]


def test_frequent_runs_do_not_pile_up_rows_behind_leads_that_seldom_change():
    keys, table, summary = random_rules(rules=140)
    run = store_run(keys, table, summary)
    for rare in range(10, 30):
        table = recounted(table, [rare, *range(30, 40)])
        run, before = store_run(keys, table, summary, base=run), run
        end(before)
        assert Rule.objects.count() <= 2 * len(table)
        assert_holds(run, table)


def test_a_small_run_leaves_a_large_deletion_to_the_next_full_one(monkeypatch):
    monkeypatch.setattr(cleaning, "LEAST_ALLOWANCE", 10)
    keys, table, summary = random_rules()
    old, base, discarded = (store_run(keys, table, summary) for _ in range(3))
    changed = recounted(table, [20])
    small = store_run(keys, changed, summary, base=base)
    end(old)
    end(discarded, "discarded")
    assert 1.8 * len(table) < Rule.objects.count() <= 2 * len(table) + len(table.of_lead(20))
    assert_holds(small, changed)
    store_run(keys, table, summary)
    store.drop_unused()
    assert Rule.objects.count() == 2 * len(table) + len(table.of_lead(20))


def test_reading_a_run_that_has_gone_is_an_error_and_not_a_short_list():
    run = store_run(*random_rules())
    stored = store.load(run.pk)
    matches = store.search(stored, store.RuleQuery(order="lift"))
    end(run)
    for read in (
        lambda: stored.table([30]),
        lambda: matches[:5],
        lambda: store.search(stored, store.RuleQuery(min_lift=1)),
    ):
        with pytest.raises(store.RulesGone):
            read()


def test_rows_that_a_stalled_writer_adds_to_a_deleted_block_are_found():
    keys, table, _ = random_rules()
    run = begin_run(keys)

    def stall(fraction):
        if not fraction:
            end(run, "failed")

    store.RuleWriter(run).write(np.array([30]), table.of_lead(30), stall)
    assert (RuleBlock.objects.count(), Rule.objects.count()) == (0, len(table.of_lead(30)))
    store.drop_unused()
    assert not Rule.objects.exists()
    assert not Blob.objects.exclude(owner="products").exists()


def test_arrays_pass_between_shards_and_go_when_the_run_ends():
    run = begin_run([])
    arrays = {"codes": np.arange(3_000_000)[::2], "keys": np.array([b"tea", b""]), "none": np.empty((0, 3))}
    store.save_arrays(run.pk, "baskets", arrays | {"total": np.asarray(7)})
    store.save_arrays(run.pk, "baskets", {"codes": np.arange(5)})  # as a shard that is delivered twice
    store.drop_unused()
    np.testing.assert_equal(store.load_arrays(run.pk, "baskets"), arrays | {"total": 7})
    end(run, "live")
    with pytest.raises(store.RulesGone):
        store.load_arrays(run.pk, "baskets")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="PostgreSQL's log")
def test_arrays_that_shards_pass_stay_out_of_the_log():
    run = begin_run([])
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_current_wal_insert_lsn()::text")
        before = cursor.fetchone()
        store.save_arrays(run.pk, "baskets", {"codes": np.random.default_rng(0).random(1_000_000)})
        cursor.execute("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", before)
        assert cursor.fetchone()[0] < 1_000_000


@pytest.mark.skipif(connection.vendor != "sqlite", reason="SQLite's limit")
def test_the_lowest_limit_on_variables_is_enough():
    usual = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
    try:
        keys, table, summary = random_rules(rules=2000)
        assert_holds(store_run(keys, table, summary), table)
    finally:
        connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, usual)


def test_a_refused_row_raises_djangos_error_and_leaves_none_of_its_batch(transactional_db):
    columns = {"id": np.array([1, 2, 1]) + IDS_A_BLOCK, "later": np.zeros(3, bool)}
    columns |= dict.fromkeys(["lead", "consequent", "count", "antecedent_count"], np.ones(3, np.int32))
    columns |= dict.fromkeys(["score", "cart_score"], np.ones(3, np.float32)) | {"others": np.zeros(3, "S1")}
    with pytest.raises(IntegrityError):
        sql.insert(connection, Rule._meta.db_table, columns)
    assert not Rule.objects.exists()
