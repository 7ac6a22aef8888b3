"""Filter, sort and page a run's rules, and compare two runs. Only a page's own rows are read."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mining.ranking.rules import RuleTable
from mining.spans import ranges
from recommendations.models import RuleKey
from recommendations.store import blocks
from recommendations.store.reading import DIGESTS, RuleRecord, StoredRun
from recommendations.store.tables import RulesGone, Tables, resized

Mask = NDArray[np.bool_]
Hashes = NDArray[np.uint64]

PRODUCTS = {"others", "consequent"}
COUNTS = {"count", "antecedent_count", "consequent", "later"}
COLUMNS_OF = {
    "count": {"count"},
    "support": {"count", "later"},
    "confidence": {"count", "antecedent_count"},
    "lift": COUNTS,
    "conviction": COUNTS,
    "score": {"score"},
}
OWN_RULES_AHEAD = 1e9  # more than any score
ORDERS = tuple(sign + name for name in COLUMNS_OF for sign in ("", "-"))


@dataclass(frozen=True, kw_only=True)
class RuleQuery:
    """Every condition given must hold. Products are keys, and thresholds are inclusive."""

    product: str = ""  # on either side
    any_of: Collection[str] | None = None  # on either side
    leads: Collection[str] | None = None
    only: Collection[RuleKey] | None = None
    without: Collection[RuleKey] = ()
    not_in: StoredRun | None = None
    min_length: int = 0
    max_length: int = 0
    later: bool | None = None
    min_count: int = 0
    min_support: float = 0
    min_confidence: float = 0
    min_lift: float = 0
    min_conviction: float = 0
    order: str = ""  # one of ORDERS. By default, a search for products lists the best first; others, by lead


@dataclass(frozen=True, eq=False)
class Matches:
    """The rules that a query found, in its order. Slices are lists of records."""

    stored: StoredRun
    positions: NDArray[np.int64]
    sort_keys: NDArray[Any]  # ties go by position

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: slice) -> list[RuleRecord]:
        return self.at(range(len(self))[rows])

    def __iter__(self) -> Iterator[RuleRecord]:
        return (record for chunk in self.chunks(5000) for record in chunk)

    def at(self, places: Iterable[int]) -> list[RuleRecord]:
        wanted = np.fromiter(places, np.intp)
        if not len(wanted):
            return []
        # Only the stretch that holds them is sorted.
        ends = [wanted.min(), wanted.max()]
        least, most = np.partition(self.sort_keys, ends)[ends]
        stretch = self._sorted((least <= self.sort_keys) & (self.sort_keys <= most))
        return self.stored.records_at(stretch[wanted - np.count_nonzero(self.sort_keys < least)])

    def chunks(self, size: int) -> Iterator[list[RuleRecord]]:
        positions = self._sorted(slice(None))
        for start in range(0, len(self), size):
            yield self.stored.records_at(positions[start : start + size])

    def _sorted(self, rows: Mask | slice) -> NDArray[np.int64]:
        positions = self.positions[rows]
        return positions.take(np.lexsort((positions, self.sort_keys[rows])))


def search(stored: StoredRun, query: RuleQuery) -> Matches:
    if query == RuleQuery():
        every = np.arange(stored.rule_count)
        return Matches(stored, every, every)
    return _Search(stored, query).matches()


def differences(stored: StoredRun, baseline: StoredRun) -> Iterator[Matches]:
    """The rules that were added, then those that were dropped, for one reading of each run."""
    hasher, leads = _Hasher(stored, baseline), _changed_leads(stored, baseline)
    ours, theirs = (list(hasher.of_leads(run, leads)) for run in (stored, baseline))
    both = _sorted(hashes for _, hashes in ours + theirs)
    single = np.ones(len(both) + 1, np.bool_)
    single[1:-1] = both[1:] != both[:-1]
    unshared = _HashSet(both[single[1:] & single[:-1]])
    for run, parts in ((stored, ours), (baseline, theirs)):
        found = np.concatenate([np.empty(0, np.int64), *(at[unshared.holds(hashes)] for at, hashes in parts)])
        yield Matches(run, found, found)


def lost_leads(stored: StoredRun, baseline: StoredRun) -> list[str]:
    """The products that have rules filed under them in `baseline` only, its bestsellers first."""
    lost = np.flatnonzero((baseline.sizes > 0) & (resized(stored.sizes, len(baseline.sizes)) == 0))
    by_sales = lost[np.argsort(-baseline.summary.order_counts[lost], kind="stable")]
    return [baseline.keys[code] for code in by_sales]


class _Search:
    """Reads only the leads and the columns that the query needs."""

    def __init__(self, stored: StoredRun, query: RuleQuery) -> None:
        self._stored, self._query = stored, query
        self._minimums = {name: least for name in COLUMNS_OF if (least := getattr(query, f"min_{name}", 0))}
        searches = [[query.product] if query.product else None, query.any_of]
        self._products = [self._flags(keys) for keys in searches if keys is not None]
        self._order = query.order or ("-score" if self._products else "")

        hasher = self._hasher = _Hasher(stored, query.not_in or stored)
        self._by_hash = bool(query.not_in or query.without) or query.only is not None
        self._without = hasher.of_keys(stored, query.without)
        self._only = hasher.of_keys(stored, query.only or ())

        self._leads = stored.sizes > 0
        if query.leads is not None:
            self._leads &= self._flags(query.leads)[:-1]
        if query.only is not None:
            self._leads &= np.bincount(hasher.leads(self._only.members), minlength=len(self._leads)) > 0
        if query.not_in:
            self._leads &= resized(_changed_leads(stored, query.not_in), len(self._leads))
            self._theirs = _sorted(hashes for _, hashes in hasher.of_leads(query.not_in, self._leads))

    def matches(self) -> Matches:
        positions = [np.empty(0, np.int64)]
        keys: list[NDArray[Any]] = [np.empty(0)]
        for places, table in _scan(self._stored, self._leads, self._columns()):
            conditions = list(self._conditions(table))
            rows = np.flatnonzero(np.logical_and.reduce(conditions)) if conditions else slice(None)
            positions.append(places[rows])
            keys.append((self._sort_keys(table) if self._order else places)[rows])
        return Matches(self._stored, np.concatenate(positions), np.concatenate(keys))

    def _columns(self) -> set[str]:
        query, measures = self._query, {*self._minimums, self._order.lstrip("-")}
        columns = {column for name in measures if name for column in COLUMNS_OF[name]}
        if self._products or self._by_hash or query.min_length or query.max_length:
            columns |= PRODUCTS
        if query.not_in or query.later is not None:
            columns.add("later")
        return columns

    def _conditions(self, table: RuleTable) -> Iterator[Mask]:
        query = self._query
        for flags in self._products:
            yield np.logical_or.reduce(
                [flags.take(codes) for codes in (*table.antecedent.T, table.consequent)]
            )
        for name, least in self._minimums.items():
            yield self._measure(table, name) >= float(least)
        if query.min_length:
            yield table.sizes + 1 >= query.min_length
        if query.max_length:
            yield table.sizes + 1 <= query.max_length
        if query.later is not None:
            yield table.later == query.later
        if not self._by_hash:
            return
        hashes = self._hasher.of(table.antecedent, table.consequent)
        if query.only is not None:
            yield self._only.holds(hashes)
        if query.without:
            yield ~self._without.holds(hashes)
        if query.not_in:
            rising = np.sort(hashes ^ table.later)  # a binary search is three times as fast for sorted values
            yield _HashSet(rising[~blocks.within(rising, self._theirs)]).holds(hashes ^ table.later)

    def _sort_keys(self, table: RuleTable) -> NDArray[Any]:
        keys = self._measure(table, self._order.lstrip("-")).astype(np.float64)
        keys *= -1 if self._order.startswith("-") else 1
        if self._query.product and not self._query.order:  # as on its page: its own rules come first
            own = (table.leads == self._stored.codes.get(self._query.product)) & (table.sizes == 1)
            keys[own] -= OWN_RULES_AHEAD
        return keys

    def _measure(self, table: RuleTable, name: str) -> NDArray[Any]:
        source = table if name in ("count", "score") else self._stored.summary.measures(table)
        return np.asarray(getattr(source, name))

    def _flags(self, keys: Iterable[str]) -> Mask:
        """By code, with a last entry that the padding of antecedents, -1, reads."""
        flags, codes = np.zeros(len(self._stored.keys) + 1, np.bool_), self._stored.codes
        flags[[codes[key] for key in keys if key in codes]] = True
        return flags


class _HashSet:
    """A table of its members' low bits rules most other hashes out, and spares them a binary search."""

    def __init__(self, rising: Hashes) -> None:
        self.members, self._low_bits = rising, 16 * 2 ** len(rising).bit_length() - 1
        self._possible = np.zeros(self._low_bits + 1, np.bool_)
        self._possible[rising.view(np.int64) & self._low_bits] = True

    def holds(self, hashes: Hashes) -> Mask:
        held: Mask = self._possible.take(hashes.view(np.int64) & self._low_bits)
        rows = np.flatnonzero(held)
        held[rows] = blocks.within(hashes[rows], self.members)
        return held


class _Hasher:
    """One number for a rule's products: its lead in the high bits, and a hash of the others below."""

    def __init__(self, *runs: StoredRun) -> None:
        item_count = max(len(run.keys) for run in runs)
        self._shift = np.uint64(63 - item_count.bit_length())
        self._random = np.random.default_rng(0).integers(0, 2**64, item_count + 1, np.uint64)
        self._random[-1] = 0  # the padding, -1, adds nothing

    def of(self, antecedent: NDArray[Any], consequent: NDArray[Any]) -> Hashes:
        mixed = -self._random.take(consequent)
        for codes in antecedent.T[1:]:
            mixed += self._random.take(codes)
        return np.asarray(antecedent[:, 0].astype(np.uint64) << self._shift | mixed >> (64 - self._shift))

    def of_leads(self, stored: StoredRun, leads: Mask) -> Iterator[tuple[NDArray[np.int64], Hashes]]:
        """Block by block, the positions of their rules, and hashes that also tell the two kinds apart."""
        for positions, table in _scan(stored, leads, PRODUCTS | {"later"}):
            yield positions, self.of(table.antecedent, table.consequent) ^ table.later

    def of_keys(self, stored: StoredRun, rules: Iterable[RuleKey]) -> _HashSet:
        """Without the rules that name a product which the run does not know."""
        coded = ([stored.codes.get(key, -1) for key in (consequent, *given)] for given, consequent in rules)
        known = [codes for codes in coded if len(codes) > 1 and -1 not in codes]
        width = max(map(len, known), default=2)
        rows = np.array([codes + [-1] * (width - len(codes)) for codes in known], np.int32).reshape(-1, width)
        return _HashSet(np.sort(self.of(-np.sort(-rows[:, 1:]), rows[:, 0])))

    def leads(self, hashes: Hashes) -> NDArray[np.intp]:
        return (hashes >> self._shift).astype(np.intp)


def _sorted(parts: Iterable[Hashes]) -> Hashes:
    joined = np.concatenate([np.empty(0, np.uint64), *parts])
    joined.sort()
    return joined


def _changed_leads(*runs: StoredRun) -> Mask:
    """A lead whose digest is the same in two runs has the same rules, and need not be read."""
    count = max(len(run.keys) for run in runs)
    ours, theirs = (resized(Tables(run.alias).arrays(run.run_id, DIGESTS)["rules"], count) for run in runs)
    return np.asarray(ours != theirs)


def _scan(stored: StoredRun, leads: Mask, columns: set[str]) -> Iterator[tuple[NDArray[np.int64], RuleTable]]:
    """Block by block, the positions and these columns of the run's rules under the flagged leads."""
    leads = resized(leads, len(stored.sizes)) & (stored.sizes > 0)
    first_ids = np.where(leads, stored.first_ids, -1)
    block_ids = np.unique(first_ids[leads] // blocks.IDS_A_BLOCK).tolist()
    missing = int(stored.sizes[leads].sum())
    for _, blobs in blocks.read_blocks(Tables(stored.alias), block_ids, columns):
        contents, table = blocks.contents_of(blobs), blocks.table_of(blobs)
        ours = first_ids.take(contents["lead"], mode="clip") == contents["first_id"]
        ours &= contents["lead"] < len(first_ids)
        if not ours.all():
            table = table.take(np.repeat(ours, contents["size"]))
        missing -= len(table)
        yield ranges(stored.starts[contents["lead"][ours]], contents["size"][ours]), table
    if missing:
        raise RulesGone(f"The rules of run {stored.run_id} are no longer kept.")
