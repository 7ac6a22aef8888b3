import random
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from mining import Baskets, InputError

COLUMN_KINDS = {
    "list": list,
    "iterator": iter,
    "numpy": np.array,
    "numpy objects": lambda values: np.array(values, object),
    "pandas": pd.Series,
    "pandas objects": lambda values: pd.Series(values, dtype=object),
    "pandas index": pd.Index,
    "pandas category": lambda values: pd.Series(values, dtype="category"),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda values: pa.chunked_array([values[:2], values[2:]]),
}


def as_lists(baskets):
    rows = np.split(baskets.codes, baskets.starts[1:-1])[: len(baskets)]
    return [[baskets.items[code] for code in row] for row in rows]


@pytest.mark.parametrize(
    "rows",
    [
        [],
        [[], []],
        [["tea", "tea", "cup"], [], ["cup"]],
        [[3, -1, 3], (), (7, 3)],
        [[1, 2**31], [2**70]],
        [[-(2**31), 2**31 - 1]],
        [[-1, 2**70, -1, 5], (5, 2**20, 2**70)],
        [[1, "1"], ("1", 1), [np.int64(1)]],
        [[0, 1], [1, 0]],
        [[0, 1, 2], [0, 3, 4]],
        [["tea", 1], [2, "tea"]],
        [{"tea": 2}, {"tea": 1, "cup": 1}],
        [[1, ()], [2]],
        [[1, (2,)], {3}],
        [{1}, [2, ()]],
        [[2, True, "a", b"a", 2.5], ["2"]],
        [[1, UUID(int=1)], range(3), np.array([5, 6])],
    ],
)
def test_from_lists_keeps_the_callers_items_once_a_basket(rows):
    found = as_lists(Baskets.from_lists(rows))
    assert found == [list(dict.fromkeys(row)) for row in rows]


def test_from_lists_takes_generators_and_list_columns():
    rows = [[1, 2], [2]]
    for source in ((iter(row) for row in rows), pd.Series(rows), pl.Series(rows), pa.array(rows)):
        assert as_lists(Baskets.from_lists(source)) == rows


def test_reading_lists_leaves_reference_counts_alone():
    rows = [[10**6, "a rare name"], (10**30,)]
    watched = [rows, *rows, *rows[0], *rows[1]]
    before = list(map(sys.getrefcount, watched))
    Baskets.from_lists(rows)
    assert list(map(sys.getrefcount, watched)) == before


ONE_HOT = {"tea": [1, 0, 1], "cup": [1, 0, 0], "jam": [0, 0, 0]}


@pytest.mark.parametrize(
    "frame",
    [
        *(
            pd.DataFrame(ONE_HOT).astype(kind)
            for kind in (bool, int, float, "boolean", "Sparse[bool]", object)
        ),
        pl.DataFrame(ONE_HOT),
        pa.table(ONE_HOT),
    ],
)
def test_a_one_hot_frame_names_its_items(frame):
    assert as_lists(Baskets.from_lists(frame)) == [["tea", "cup"], [], ["tea"]]


@pytest.mark.parametrize("kind", [bool, int, float])
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.csc_array, sparse.dok_array])
def test_a_one_hot_matrix_has_numbered_items(form, kind):
    matrix = form(pd.DataFrame(ONE_HOT).to_numpy(kind))
    assert as_lists(Baskets.from_lists(matrix)) == [[0, 1], [], [0]]
    assert as_lists(Baskets.from_one_hot(matrix, ONE_HOT)) == [["tea", "cup"], [], ["tea"]]
    with pytest.raises(InputError, match="3 columns but items has 1"):
        Baskets.from_one_hot(matrix, ["tea"])


def test_from_one_hot_takes_lists_of_quantities():
    assert as_lists(Baskets.from_one_hot([[2, 0, 0], [0, 5, 1]], "abc")) == [["a"], ["b", "c"]]
    with pytest.raises(InputError, match="one length"):
        Baskets.from_one_hot([[1], [0, 1]])


def test_a_sparse_matrix_may_hold_quantities_stored_zeros_and_repeats():
    matrix = sparse.csr_array(([3, 1, 0, 1], [1, 1, 0, 0], [0, 3, 4]))
    assert as_lists(Baskets.from_lists(matrix)) == [[1], [0]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["milk", "tea"], "not a str"),
        ([1, 2], "collection of items"),
        (7, "collection of baskets"),
        (pl.LazyFrame({"tea": [1]}), "collection of baskets"),
        ({"order": [1, 1], "item": ["tea", "cup"]}, "from_lines"),
        ([[0, 1], [1, 1]], "from_one_hot"),
        ([["0", "1", "1"], ["1", "1", "0"]], "from_one_hot"),
        (pd.DataFrame({"order": [1], "item": [2]}), "from_lines"),
        (pl.DataFrame({"order": [1], "item": ["tea"]}), "from_lines"),
        (pd.DataFrame({"tea": [1, None], "cup": [0, 1]}), "frame > 0"),
        (pd.DataFrame([[1, 0]], columns=["tea", "tea"]), "different item"),
        (sparse.csr_array([[1, -1]]), "no negative"),
        ([{"order": 1, "item": 5}, {"order": 2, "item": 6}], "records"),
        ([{"tea": True, "cup": False}], "records"),
        ([(1, "tea"), (1, "cup")], "records"),
        (np.array([(1, "tea"), (1, "cup")], object), "records"),
        (list(pd.DataFrame({"order": [1], "item": [2]}).itertuples()), "not a record"),
        (pd.DataFrame({"order": [1], "item": [2]}).to_records(), "not a record"),
        ([[1, 1, 0], [0, 1, 1]], "from_one_hot"),
        ([[True, False], [True, True]], "from_one_hot"),
        (np.array([[2, 0, 0], [0, 5, 0]]), "from_one_hot"),
        ([[["tea"]]], "hashable"),
        *(
            ([["tea", gap]], "missing values")
            for gap in (None, float("nan"), np.float32("nan"), pd.NA, pd.NaT, "", " ")
        ),
    ],
)
def test_from_lists_refuses(rows, message):
    with pytest.raises(InputError, match=message):
        Baskets.from_lists(rows)


@pytest.mark.parametrize("column", COLUMN_KINDS.values(), ids=COLUMN_KINDS)
def test_from_lines_takes_any_kind_of_column(column):
    orders, items, days = [30, 10, 30, 20, 30], ["a", "b", "a", "c", "d"], [5, 2, 5, 2, 1]
    assert as_lists(Baskets.from_lines(column(orders), column(items))) == [["a", "d"], ["b"], ["c"]]
    baskets = Baskets.from_lines(column(items), column(orders), column(days))
    assert as_lists(baskets) == [[30], [10], [20], [30]]
    assert baskets.times.tolist() == [1, 2, 2, 5]
    assert {type(item) for item in baskets.items} == {int}


@pytest.mark.parametrize("spread", [1, 2**50])
def test_shuffled_lines_make_the_same_baskets(spread):
    rng = random.Random(0)
    lines = [
        (order * spread, rng.randrange(-9, 9) * spread, -order) for order in range(200) for _ in range(4)
    ]
    expected = [{line[1] for line in lines[first : first + 4]} for first in range(0, 800, 4)][::-1]
    rng.shuffle(lines)
    found = as_lists(Baskets.from_lines(*np.array(lines).T))
    assert list(map(sorted, found)) == list(map(sorted, expected))


def test_polars_categories_and_arrow_uuids():
    keys = [UUID(int=1), UUID(int=2), UUID(int=1)]
    orders = pa.array([key.bytes for key in keys], pa.uuid())
    assert as_lists(Baskets.from_lines(orders, pl.Series(list("abb"), dtype=pl.Categorical))) == [
        ["a", "b"],
        ["b"],
    ]


@pytest.mark.parametrize(
    "times",
    [
        [86_400],
        [date(1970, 1, 2)],
        [datetime(1970, 1, 2)],
        [datetime(1970, 1, 2, 3, tzinfo=timezone(timedelta(hours=3)))],
        np.array(["1970-01-02"], "datetime64[D]"),
        np.array(["1970-01-02"], "datetime64[ns]"),
        np.array(["1970-01-02T00:00"], "datetime64[m]"),
        pd.Series([datetime(1970, 1, 2, tzinfo=UTC)]).dt.tz_convert("Asia/Tokyo"),
        pl.Series([date(1970, 1, 2)]),
    ],
)
def test_times_become_seconds(times):
    assert Baskets.from_lines([1], ["tea"], times).times.tolist() == [86_400]


@pytest.mark.parametrize("column", [list, np.array, pd.Series, pl.Series, pa.array])
def test_no_lines(column):
    assert len(Baskets.from_lines(column([]), column([]), column([]))) == 0


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (([1, 2], ["a"]), "orders has 2 values but items has 1"),
        (([1], ["a"], [1, 2]), "times has 2"),
        (([1, None], ["a", "b"]), "orders has missing"),
        (([1, 2], pd.Series(["a", None])), "items has missing"),
        (([1, 2], pl.Series([1.0, float("nan")])), "items has missing"),
        (([1, 2], ["a", ""]), "items has missing"),
        ((pl.Series(["a", " "]), [1, 2]), "orders has missing"),
        (([1, 1], ["a", "b"], None, ["ann", "bo"]), "one customer"),
        (([1], ["a"], None, [1, 2]), "customers has 2"),
        (([1], ["a"], pa.array([None], pa.timestamp("s"))), "times has missing"),
        (([1], ["a"], [None]), "times has missing"),
        (([1], ["a"], np.array([np.nan])), "times has missing"),
        (([1], ["a"], np.array(["NaT"], "datetime64[s]")), "times has missing"),
        (([1], ["a"], ["Monday"]), "numbers, dates or datetimes"),
        (("order", "items"), "must be a column"),
        (([1], pd.DataFrame({"item": ["a"]})), "one column"),
        (([1], np.ones((1, 2), int)), "one column"),
    ],
)
def test_from_lines_refuses(columns, message):
    with pytest.raises(InputError, match=message):
        Baskets.from_lines(*columns)


@pytest.mark.parametrize("column", COLUMN_KINDS.values(), ids=COLUMN_KINDS)
@pytest.mark.parametrize(("ann", "bo", "guest"), [("ann", "bo", None), ("ann", "bo", ""), (7.0, 0.0, np.nan)])
def test_a_missing_customer_is_a_guest(column, ann, bo, guest):
    orders, days = [1, 1, 2, 3, 4, 5], [9, 9, 2, 3, 4, 5]
    baskets = Baskets.from_lines(orders, list("abcdef"), days, column([ann, guest, guest, bo, ann, guest]))
    assert baskets.customers.tolist() == [-1, 1, 0, -1, 0]


@pytest.mark.parametrize("column", [list, pd.Series, pl.Series, pa.array])
def test_every_customer_a_guest(column):
    assert Baskets.from_lines([1, 2], ["a", "b"], customers=column([None, None])).customers.tolist() == [
        -1,
        -1,
    ]


def test_from_codes_refuses_a_code_with_no_item():
    with pytest.raises(InputError, match="index items"):
        Baskets.from_codes(np.array([0]), np.array([1]), ["tea"])


def test_select_keeps_codes_and_times():
    newer = Baskets.from_lines([1, 2, 2, 3], ["tea", "cup", "jam", "cup"], [1, 2, 2, 3]).select(
        slice(1, None)
    )
    assert as_lists(newer) == [["cup", "jam"], ["cup"]]
    assert (newer.item_counts().tolist(), newer.times.tolist()) == ([0, 2, 1], [2, 3])


def test_an_order_keeps_its_channel_when_orders_are_sorted_or_selected():
    baskets = Baskets.from_lines(
        [1, 1, 2, 3], list("abab"), [30, 30, 10, 20], channels=["de", "de", "uk", "fr"]
    )
    newest = baskets.select(slice(1, None))
    assert [baskets.channel_names[number] for number in baskets.channels] == ["uk", "fr", "de"]
    assert [newest.channel_names[number] for number in newest.channels] == ["fr", "de"]


def test_an_order_may_have_no_channel_or_name_it_on_one_line_only():
    baskets = Baskets.from_lines([1, 2, 2, 3], list("abab"), channels=[None, "de", None, ""])
    assert (baskets.channels.tolist(), baskets.channel_names) == ([-1, 0, -1], ("de",))
