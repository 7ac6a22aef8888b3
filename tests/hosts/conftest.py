import pytest

from tests.hosts import keys

# Each is a Django project with settings of its own, so test_hosts.py runs it in a pytest session of its own.
collect_ignore = ["bare_shop", "cms_shop", "headless_shop", "oscar_shop", "text_shop", "uuid_shop"]


@pytest.fixture(autouse=True)
def same_keys():
    keys.random.seed(1)
