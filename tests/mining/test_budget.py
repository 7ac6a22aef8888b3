import pickle
import signal
import subprocess
import sys
import threading

import pytest

from mining import BudgetExceededError, apriori, frequent_itemsets
from mining.budget import Budget

TEN_ITEMS = [range(10)]  # 1,023 itemsets and 5,110 rules
ENDLESS = [range(70)]
NO_LIMITS = {"max_itemsets": 10**9, "max_memory_mb": 10**6}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("mine", [frequent_itemsets, apriori])
@pytest.mark.parametrize(
    ("setting", "limit"), [("max_itemsets", 10**5), ("max_memory_mb", 8), ("max_seconds", 1e-3)]
)
def test_an_endless_search_stops_and_names_the_setting(setting, limit, mine, threads):
    with pytest.raises(BudgetExceededError, match=f"{setting}=.*min_support") as raised:
        mine(ENDLESS, min_count=1, threads=threads, **{setting: limit})
    assert pickle.loads(pickle.dumps(raised.value)).setting == setting


def test_a_budget_is_inclusive():
    assert len(apriori(TEN_ITEMS, min_count=1, max_itemsets=1023, max_rules=5110)) == 5110
    for setting, limit in (("max_itemsets", 1022), ("max_rules", 5109)):
        with pytest.raises(BudgetExceededError, match=setting):
            apriori(TEN_ITEMS, min_count=1, **{setting: limit})


def test_rules_that_top_k_drops_are_not_charged():
    assert len(apriori(TEN_ITEMS, min_count=1, top_k=1, max_rules=1022)) == 1022


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_every_thread(threads, monkeypatch):
    add_itemsets, first_time = Budget.add_itemsets, threading.Lock()
    heard, totals = threading.Event(), []

    def interrupt(*arguments):
        if not heard.is_set():
            heard.set()
            raise KeyboardInterrupt

    def press_ctrl_c_at_the_first_find(budget, found):
        if first_time.acquire(blocking=False):
            while not heard.wait(0.01):  # a thread misses a signal that comes just as it begins to wait
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        totals.append(found)
        add_itemsets(budget, found)

    monkeypatch.setattr(Budget, "add_itemsets", press_ctrl_c_at_the_first_find)
    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            frequent_itemsets(ENDLESS, min_count=1, threads=threads, max_itemsets=10**8, max_memory_mb=10**6)
        for thread in threading.enumerate():
            if thread.name.startswith("mining") and thread.is_alive():  # Ctrl-C may cut a start short
                thread.join()
    finally:
        signal.signal(signal.SIGINT, previous)
    assert sum(totals) < 10**8


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.slow
def test_a_process_with_less_memory_than_the_budget_gets_the_same_kind_of_error():
    script = f"""
import resource, mining
mining.frequent_itemsets([range(3)], min_count=1, threads=2)
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 200 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
mining.frequent_itemsets({ENDLESS}, min_count=1, threads=2, **{NO_LIMITS})
"""
    errors = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "BudgetExceededError: The process ran out of memory" in errors
