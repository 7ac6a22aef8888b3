"""What one process remembers of the live rules and the merchant's decisions.

An edition belongs to one version of the publication. It is filled a product at a time, and dropped whole as
soon as a query brings back another version. It lives in the process: serving waits for no cache server.
"""

import json
import math
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from django.db import connections, router
from django.utils import timezone
from numpy.typing import NDArray

from mining.scoring import Scorer, Shelf
from recommendations.expressions import among, seconds
from recommendations.models import Decision, MiningRun, Publication, Rule
from recommendations.models.fields import split_keys

CACHED_RULES = 500_000  # about 30 MB
FILE_OVERHEAD = 25  # what an empty file weighs, in rules


class Row(NamedTuple):
    """A rule, a decision or the edition itself: one statement reads all three, so they always agree."""

    kind: str
    id: int
    lead: str
    antecedent: str
    consequent: str
    text: Any  # a rule's ranks; the edition's ranking
    first: Any  # a rule's score; seconds until a pin starts
    second: Any  # a rule's cart score; seconds until a pin ends
    confidence: float
    lift: float
    number: int  # a rule's count; a pin's position


class Steer(NamedTuple):
    """A decision, with its dates on this process's clock."""

    kind: str
    antecedent: frozenset[str]
    consequent: str
    position: int
    starts: float
    ends: float


class File(NamedTuple):
    """Everything filed under one product."""

    shelf: Shelf
    confidence: NDArray[np.float64]
    lift: NDArray[np.float64]
    orders: NDArray[np.int64]
    decisions: list[Steer]


class Edition:
    def __init__(self, version: str | None, ranking: str | None = None, hidden: Collection[str] = ()) -> None:
        stored = json.loads(ranking or "{}")
        self.version = version
        self.hidden = frozenset(hidden)
        self.scorer = Scorer.from_json(stored["scorer"]) if stored else None
        self.categories: dict[str, list[str]] = stored.get("categories", {})
        # Scoring works in sales ranks. These two grow as rules that name further products are read.
        self.codes: dict[str, int] = stored.get("bestsellers", {})
        self.keys = {code: key for key, code in self.codes.items()}
        self._files: LRUCache[str, File] = LRUCache(CACHED_RULES, _weight)
        self._lock = Lock()

    def cached(self, keys: Sequence[str]) -> dict[str, File]:
        with self._lock:
            return {key: file for key in keys if (file := self._files.get(key))}

    def add(self, key: str, rows: list[Row]) -> File:
        rules = sorted(row for row in rows if row.kind == "rule")
        file = File(
            self._shelf(key, rules),
            np.array([rule.confidence for rule in rules], np.float64),
            np.array([rule.lift for rule in rules], np.float64),
            np.array([rule.number for rule in rules], np.int64),
            [_steer(row) for row in rows if row.kind != "rule"],
        )
        with self._lock:
            self._files[key] = file
        return file

    def rule(self, key: str, file: File, row: int) -> tuple[frozenset[str], str]:
        """The antecedent and consequent of a rule in the file of `key`."""
        others = [self.keys[code] for code in file.shelf.others[row].tolist() if code >= 0]
        return frozenset([key, *others]), self.keys[int(file.shelf.consequent[row])]

    def _shelf(self, lead: str, rules: list[Row]) -> Shelf:
        others, consequents = [], []
        for rule in rules:
            keys = (*split_keys(rule.antecedent), rule.consequent)
            codes = list(map(int, rule.text.split()))
            self.keys.update(zip(codes, keys, strict=True))
            self.codes.update(zip(keys, codes, strict=True))
            consequents.append(codes.pop())
            codes.remove(self.codes[lead])
            others.append(codes)
        width = max(map(len, others), default=0)
        padded = [codes + [-1] * (width - len(codes)) for codes in others]
        return Shelf(
            np.array(padded, np.int64).reshape(len(rules), width),
            np.array(consequents, np.int64),
            np.array([rule.first for rule in rules], np.float64),
            np.array([rule.second for rule in rules], np.float64),
        )


def _weight(file: File) -> int:
    return min(FILE_OVERHEAD + len(file.lift) + 5 * len(file.decisions), CACHED_RULES)


def _steer(row: Row) -> Steer:
    now = time.time()
    starts = -math.inf if row.first is None else now + row.first
    ends = math.inf if row.second is None else now + row.second
    return Steer(row.kind, frozenset(split_keys(row.antecedent)), row.consequent, row.number, starts, ends)


class Opened(NamedTuple):
    edition: Edition
    files: dict[str, File]
    checked: bool  # whether the database has just confirmed the edition


_current = Edition(None)


def open_files(keys: Sequence[str], reread: bool = False) -> Opened:
    """The files of these products: from memory, unchecked, where all of them are there."""
    global _current
    edition = _current
    files = {} if reread else edition.cached(keys)
    missing = [key for key in keys if key not in files]
    if not missing and not reread and edition.version is not None:
        return Opened(edition, files, checked=False)
    filed: defaultdict[str, list[Row]] = defaultdict(list)
    version, ranking = "", None
    for row in _read(missing, edition.version):
        if row.kind == "edition":
            version, ranking = row.lead, row.text
        else:
            filed[row.lead].append(row)
    if version != edition.version:
        _current = edition = Edition(version, ranking, [row.consequent for row in filed[""]])
        if files:
            return open_files(keys, reread=True)
    return Opened(edition, files | {key: edition.add(key, filed[key]) for key in missing}, checked=True)


def stored_version() -> str:
    return Publication.objects.values_list("version", flat=True).first() or ""


def forget() -> None:
    global _current
    _current = Edition(None)


def _read(keys: Sequence[str], known_version: str | None) -> list[Row]:
    """Rules and decisions for `keys`; and what holds everywhere, unless the version is the known one."""
    db = connections[router.db_for_read(Publication)]
    rules, decisions, publication, runs = (m._meta.db_table for m in (Rule, Decision, Publication, MiningRun))
    lead = Rule._meta.get_field("lead")
    (wanted, values), _ = among(db.ops.quote_name("lead"), lead, keys or ["\t"], db)
    live = f"FROM {runs} WHERE state = '{MiningRun.State.LIVE}' LIMIT 1"
    decision = f"""
        SELECT kind, id, "lead", antecedent, consequent, NULL,
            {seconds("starts_at", db)} - {seconds("%s", db)},
            {seconds("ends_at", db)} - {seconds("%s", db)}, 0, 0, "position" FROM {decisions}"""
    sql = f"""
        SELECT 'rule', id, "lead", antecedent, consequent, ranks, score, cart_score, confidence, lift, "count"
        FROM {rules} WHERE run_id = (SELECT id {live}) AND {wanted}
        UNION ALL {decision} WHERE {wanted}
        UNION ALL {decision} WHERE "lead" = '' AND NOT EXISTS (SELECT 1 FROM {publication} WHERE version = %s)
        UNION ALL SELECT 'edition', 0, version, '', '',
            CASE WHEN version = %s THEN NULL ELSE (SELECT ranking {live}) END, 0, 0, 0, 0, 0
        FROM {publication}
    """.replace('"', db.ops.quote_name("x")[0])
    now = [db.ops.adapt_datetimefield_value(timezone.now())] * 2
    with db.cursor() as cursor:
        cursor.execute(sql, [*values, *now, *values, *now, known_version, known_version])
        return list(map(Row._make, cursor.fetchall()))
