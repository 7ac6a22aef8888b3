"""Read the shop's orders, in one process or shared between several."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import count
from typing import Any, Self

from recommendations.host.batches import Batch, Orders
from recommendations.host.lines import all_lines
from recommendations.host.reading import OrderRange, order_ranges, reader
from recommendations.host.settings import config
from recommendations.models.clock import database_now
from recommendations.runs.threads import query_threads, side_by_side

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Reading:
    """What to read. It reaches a shard in the task's message, so the salt is never in the database."""

    ranges: list[OrderRange]
    since: datetime | None
    salt: str  # of the pseudonyms by which batches agree on their customers

    @classmethod
    def of_all_orders(cls) -> Self:
        history = config().history
        return cls(order_ranges(), database_now() - history if history else None, secrets.token_hex(16))

    def split(self, shards: int) -> list[Self]:
        """Consecutive ranges for each shard; none for some, in a small shop."""
        cuts = [-(-len(self.ranges) * number // shards) for number in range(shards + 1)]
        return [replace(self, ranges=self.ranges[cuts[n] : cuts[n + 1]]) for n in range(shards)]

    def read(self, progress: Progress) -> Batch:
        done, settings = count(1), config()

        def reported(read: Callable[[], Batch]) -> Batch:
            batch = read()
            progress(next(done) / len(self.ranges))
            return batch

        jobs = [partial(reported, reader(span, self.since, self.salt)) for span in self.ranges]
        threads = 1 if settings.source else query_threads(all_lines(settings.database).db)
        return Batch.join(side_by_side(jobs, threads))

    def to_json(self) -> dict[str, Any]:
        ranges = list(map(list, self.ranges))
        return {"ranges": ranges, "since": self.since and self.since.isoformat(), "salt": self.salt}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        since = values["since"] and datetime.fromisoformat(values["since"])
        return cls([OrderRange(*ends) for ends in values["ranges"]], since, values["salt"])


def read_orders(progress: Progress = lambda fraction: None) -> Orders:
    return Orders.of(Reading.of_all_orders().read(progress))
