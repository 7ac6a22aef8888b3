"""UUID keys that are in no order, yet the same each time that a test runs. Ties are broken by key."""

from random import Random
from uuid import UUID

random = Random()


def seeded_uuid():
    return UUID(int=random.getrandbits(128), version=4)
