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
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from mining.ranking.scoring import Ranked, Scorer, Shelf
from recommendations.models import Publication
from recommendations.models.fields import split_keys
from recommendations.serving.edition_rows import Row, read_rows

CACHED_RULES = 500_000  # about 30 MB
CACHED_PAGES = 2_000  # about 25 MB
FILE_OVERHEAD = 25  # what an empty file weighs, in rules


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


class Ranking(NamedTuple):
    ranked: Ranked
    keys: list[str]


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
        self._pages: LRUCache[tuple[str, bool], Ranking] = LRUCache(CACHED_PAGES)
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

    def rank(self, given: Sequence[str], files: Sequence[File], popular: bool) -> Ranking:
        if self.scorer is None:
            nothing = np.empty(0, np.int64)
            return Ranking(Ranked(nothing, np.empty(0), nothing, nothing), [])
        codes = [self.codes.get(key, -2 - place) for place, key in enumerate(given)]
        ranked = self.scorer.rank([file.shelf for file in files], codes, popular)
        return Ranking(ranked, list(map(self.keys.__getitem__, ranked.items.tolist())))

    def rank_page(self, key: str, file: File, popular: bool) -> Ranking:
        """`rank` for one product's whole file, remembered."""
        with self._lock:
            ranking = self._pages.get((key, popular))
        if ranking is None:
            ranking = self.rank([key], [file], popular)
            with self._lock:
                self._pages[key, popular] = ranking
        return ranking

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
    now, position = time.time(), int(row.number)  # MariaDB's UNION makes it a Decimal
    starts = -math.inf if row.first is None else now + row.first
    ends = math.inf if row.second is None else now + row.second
    return Steer(row.kind, frozenset(split_keys(row.antecedent)), row.consequent, position, starts, ends)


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
    for row in read_rows(missing, edition.version):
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
