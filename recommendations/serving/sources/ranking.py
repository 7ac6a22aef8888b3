"""Turn the library's ranked arrays into candidates."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from mining.ranking.catalogue import NewItem
from mining.ranking.ranked import Ranked
from mining.ranking.rules import RuleTable
from mining.ranking.sources import Source
from recommendations.decisions.boosts import RELEVANT
from recommendations.serving.candidates import Candidate
from recommendations.serving.context import Context

AT_ONCE = RELEVANT  # candidates; most lists need no more, even to apply boosts


class Ranking:
    """Candidates, best first. One without a shopper's own products may be cached, and shared by threads."""

    def __init__(self, context: Context, ranked: Ranked, rules: RuleTable) -> None:
        self._ranked, self._rules, self._keys = ranked, rules, context.run.keys
        self._given, self._viewed = frozenset(context.given), frozenset(context.viewed)
        new = {key: context.new_items[key] for key in context.given if key in context.new_items}
        self._new_keys: Mapping[NewItem, str] = {item: key for key, item in new.items()}
        self._explain = context.options.explain

    @cached_property
    def _first(self) -> list[Candidate]:
        return self._candidates(0)

    def __iter__(self) -> Iterator[Candidate]:
        yield from self._first
        for start in range(AT_ONCE, len(self._ranked), AT_ONCE):
            yield from self._candidates(start)

    def scores(self) -> dict[str, float]:
        """By key. This is much quicker than making all the candidates."""
        keys = [self._keys[code] for code in self._ranked.items.tolist()]
        return dict(zip(keys, self._ranked.scores.tolist(), strict=True))

    def _candidates(self, start: int) -> list[Candidate]:
        ranked, some = self._ranked, slice(start, start + AT_ONCE)
        rules = self._rule_fields(ranked.rows[some])
        columns = (ranked.items[some].tolist(), ranked.sources[some].tolist(), ranked.scores[some].tolist())
        candidates = []
        for place, (code, source, score) in enumerate(zip(*columns, strict=True), start):
            fields = next(rules) if source == Source.RULE else self._other_fields(place, source)
            candidates.append(Candidate(self._keys[code], source, score, **fields))
        return candidates

    def _rule_fields(self, rows: Any) -> Iterator[dict[str, Any]]:
        """For those of the rows that are a rule's. Their measures are quicker to derive all at once."""
        rules = self._rules.take(rows[rows >= 0])
        measures = self._ranked.summary.measures(rules)
        columns = (rules.antecedent, measures.confidence, measures.lift, rules.count, rules.later)
        for codes, confidence, lift, count, later in zip(*map(np.ndarray.tolist, columns), strict=True):
            figures = {"confidence": confidence, "lift": lift, "count": count, "later": later}
            yield self._led_by(sorted(self._keys[code] for code in codes if code >= 0)) | figures

    def _other_fields(self, place: int, source: Source) -> dict[str, Any]:
        if source == Source.POPULAR:
            return {"is_bestseller": True}
        if source == Source.SIMILAR:
            return self._led_by(list(self._given))
        if source != Source.INFERRED:
            return {}
        origin = self._ranked.origin(place)
        if origin is None:
            return {"from_history": True}  # it rests on the customer's purchases as a whole
        fields = self._led_by([self._new_keys[origin] if isinstance(origin, NewItem) else self._keys[origin]])
        if self._explain and (ground := self._ranked.ground(place)):
            fields["word_rule"] = ground.word_rule
        return fields

    def _led_by(self, antecedent: Sequence[str]) -> dict[str, Any]:
        is_own = not self._given.issuperset(antecedent)
        is_viewed = is_own and self._viewed.issuperset(antecedent)
        return {
            "antecedent": tuple(antecedent),
            "from_viewed": is_viewed,
            "from_history": is_own and not is_viewed,
        }


def cached(context: Context, name: Hashable, make: Callable[[], Ranking]) -> Ranking:
    """A product's ranking is the same for every guest, until the run or a blocked word changes."""
    if len(context.given) > 1 or context.is_personal or context.approved_only or context.options.explain:
        return make()
    new = [context.new_items.get(key) for key in context.given]
    identity: Any = name, *context.given, *new, context.options.channel, *context.decisions.blocked_words
    ranking: Ranking = context.run.results.get_or_make(identity, make)
    return ranking
