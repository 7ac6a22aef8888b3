"""Run the benchmarks in turn; or one, with its own options: `python -m benchmarks miners --help`."""

import os
import platform
import subprocess
import sys

NAMES = (
    "miners",
    "quality",
    "quality_small",
    "personal",
    "likeness",
    "serving",
    "runs",
    "importing",
    "admin_pages",
    "sales",
    "interfaces",
    "experiments",
    "database_log",
)

if sys.argv[1:] and sys.argv[1] not in NAMES:
    sys.exit(f"The benchmarks are: {', '.join(NAMES)}.")
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
failed = False
for name in sys.argv[1:2] or NAMES:
    print(f"\n## {name}\n", flush=True)
    failed |= bool(subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[2:]]))
sys.exit(failed)
