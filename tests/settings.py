"""The shop's settings, pointed at state that belongs to this pytest process alone.

It is all done through the environment, so child processes on `shop.settings` see the same database.
conftest.py starts the servers at the addresses chosen here.
"""

import os
import tempfile

from tests.servers import URLS, free_port

TEST_DATABASE = os.environ.get("ALSOBOUGHT_TEST_DATABASE") or "sqlite"
if TEST_DATABASE not in {"sqlite", "postgresql", "mariadb"}:
    raise ValueError(f"ALSOBOUGHT_TEST_DATABASE must be sqlite, postgresql or mariadb, not {TEST_DATABASE!r}")

for _name in list(os.environ):
    if _name in {"DATABASE_URL", "REDIS_URL", "SECRET_KEY"} or _name.startswith(("SHOP_", "CELERY_")):
        del os.environ[_name]

_state = tempfile.TemporaryDirectory(prefix="alsobought-test-")
os.environ["SHOP_STATE_DIR"] = _state.name
if TEST_DATABASE != "sqlite":
    os.environ["DATABASE_URL"] = URLS[TEST_DATABASE].format(port=free_port())
if TEST_DATABASE == "postgresql":
    os.environ["REDIS_URL"] = URLS["redis"].format(port=free_port())

from shop.settings import *  # noqa: E402, F403
from shop.settings import DATABASES, RECOMMENDATIONS  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": DATABASES["default"]["NAME"]}
# Most tests add an order or two between runs. Those of the waiting orders put the default back.
RECOMMENDATIONS["MIN_NEW_BUYERS"] = 1
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
