"""What a run found besides its counts. Only this module knows how the `report` column holds it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Self

from mining.ranking.weights import HitRates
from recommendations.models.clock import time_at


class Hold(NamedTuple):
    """What publishing a held run would do, and what may have caused it."""

    losing: list[str]  # the bestsellers among the products that would lose all their rules
    losing_count: int
    repair: str


class Shard(NamedTuple):
    """How far one shard is with one phase."""

    phase: str
    number: int
    tries: int = 0
    error: str = ""
    worker: str = ""  # the one that finished it

    @property
    def done(self) -> bool:
        return bool(self.worker)


@dataclass(frozen=True)
class Findings:
    version: str = ""  # of the package that mined
    tuning: Mapping[str, Any] = field(default_factory=dict)  # `Tuning.to_json()` in that version
    hit_rates: HitRates | None = None
    tuned_at: datetime | None = None
    tuned_on_orders: int = 0
    forced: bool = False  # whether someone asked for it, with "Mine now" or --force
    base: int | None = None  # the run whose rows it shares, where a product's rules are the same
    waiting_orders: int = 0  # new or changed, and left for a later run because they are so few
    names_digest: str = ""  # of the version, and of each product's key and text
    shop_digest: str = ""  # of the version, the settings and the catalogue
    checksum: int = 0  # of its rules' counts
    written_rules: int = 0
    thresholds: Mapping[str, Any] = field(default_factory=dict)  # where the run chose them
    hold: Hold | None = None
    shards: tuple[Shard, ...] = ()

    @property
    def trimmed(self) -> bool:
        """Whether thresholds were raised to keep within MAX_RULES."""
        return bool(self.thresholds.get("raised"))

    @property
    def technical(self) -> list[tuple[str, Any]]:
        """The thresholds and the tuning, value by value."""
        chosen = {name: value for name, value in self.tuning.items() if not name.startswith("hit_rate")}
        return list(_flattened({"thresholds": self.thresholds, "tuning": chosen}))

    def to_json(self) -> dict[str, Any]:
        values = dict(vars(self))
        times = {name: value.isoformat() for name, value in values.items() if isinstance(value, datetime)}
        rates = values.pop("hit_rates")
        return (
            values
            | times
            | {
                "hit_rate": rates and rates._asdict(),
                "hold": self.hold and self.hold._asdict(),
                "shards": [shard._asdict() for shard in self.shards],
            }
        )

    @classmethod
    def from_json(cls, report: Mapping[str, Any]) -> Self:
        values = {name: report[name] for name in cls.__annotations__ if report.get(name) is not None}
        if "tuned_at" in values:
            values["tuned_at"] = time_at(datetime.fromisoformat(values["tuned_at"]).timestamp())
        if rates := report.get("hit_rate"):
            rates = {"cases": 0, "bestsellers": rates.get("bestsellers_page"), **rates}  # as 0.1.0 named it
            values["hit_rates"] = HitRates(
                **{name: rates[name] for name in HitRates._fields if name in rates}
            )
        if "hold" in values:
            values["hold"] = Hold(**values["hold"])
        values["shards"] = tuple(
            Shard(
                shard.get("phase", "mine"),
                shard.get("number", place),
                shard["tries"],
                shard.get("error", ""),
                shard.get("worker", ""),
            )
            for place, shard in enumerate(values.get("shards", ()))
        )
        return cls(**values)


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}: ")
        elif value is not None:
            yield prefix + name, value
