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
