"""Reorder the best candidates by the merchant's boosts and by margin."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from mining.ranking.sources import Source
from recommendations.serving.candidates import Candidate


def boosted(candidates: Sequence[Candidate], factor: Callable[[str], float]) -> list[Candidate]:
    """Candidates swap places only within their group, so a boost never lifts a filler above a rule."""
    places: defaultdict[object, list[int]] = defaultdict(list)
    for place, candidate in enumerate(candidates):
        places[_group(candidate)].append(place)

    result = list(candidates)
    for own_places in places.values():
        members = [candidates[place] for place in own_places]
        scores = [_score(each, rank) * factor(each.key) for rank, each in enumerate(members, 1)]
        best_first = sorted(range(len(members)), key=lambda member: -scores[member])
        for place, member in zip(own_places, best_first, strict=True):
            result[place] = members[member]
    return result


def _group(candidate: Candidate) -> object:
    """Those of one group have scores on one scale, or none at all."""
    if candidate.score is None:
        return candidate.source, candidate.is_bestseller
    return Source.INFERRED if candidate.source == Source.POPULAR else candidate.source


def _score(candidate: Candidate, rank: int) -> float:
    """Without a score, the second counts half as much as the first, and so on, much as sales do."""
    return 1 / rank if candidate.score is None else candidate.score
