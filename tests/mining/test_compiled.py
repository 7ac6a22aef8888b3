import os
import subprocess
import sys

import pytest

from mining.compiled import run_threads


def test_results_come_in_the_tasks_order():
    assert run_threads(abs, range(-50, 0), threads=4) == list(range(50, 0, -1))


def test_a_tasks_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_threads(lambda task: 1 / task, [1, 0, 2], threads=2)


@pytest.mark.slow
def test_kernels_run_where_no_cache_folder_is_writable(tmp_path):
    """A file stands where each folder would be, which stops even root."""
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    script = tmp_path / "script.py"
    script.write_text(
        "from mining.compiled import kernel\n"
        "@kernel\n"
        "def double(number): return 2 * number\n"
        "print(double(21), double.stats.cache_path)\n"
    )
    folders = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(blocked))
    environment = os.environ | folders | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, script], env=environment, text=True) == "42 None\n"


def test_what_web_processes_use_loads_no_numba():
    modules = "mining, mining.baskets, mining.metrics, mining.thresholds, mining.spreadsheet"
    subprocess.check_call([sys.executable, "-c", f"import sys, {modules}; assert 'numba' not in sys.modules"])


@pytest.mark.slow
def test_kernels_give_the_same_results_as_plain_python():
    """NUMBA_DISABLE_JIT=1 is common where tests measure coverage."""
    script = """
import random
from mining import Baskets, Recommender, apriori, frequent_itemsets
rng = random.Random(0)
rows = [rng.sample(range(rng.choice([9, 90])), rng.randint(1, 7)) for _ in range(300)]
baskets = Baskets.from_lines(*zip(*((n, item, -n) for n, row in enumerate(rows) for item in row)))
print(list(frequent_itemsets(rows, min_count=2, kind="closed")))
for settings in ({"item_support_ratio": 0.2, "drop_redundant": True}, {"max_fdr": 0.5}, {"max_length": 2}):
    rules = apriori(baskets, min_count=3, max_consequent_length=2, **settings)
    print(list(rules), rules.to_pandas()["p_value"].round(9).tolist())
print([suggestion.item for suggestion in Recommender.fit(baskets).recommend([1, 2])])
"""
    compiled, plain = (
        subprocess.check_output(
            [sys.executable, "-W", "error", "-c", script], env=os.environ | {"NUMBA_DISABLE_JIT": disabled}
        )
        for disabled in "01"
    )
    assert plain == compiled
