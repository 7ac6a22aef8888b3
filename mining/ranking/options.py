"""What a shop may fix about fitting. None of it needs setting."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Annotated, Any, Literal, get_args

from mining.validation import fraction, number, one_of, share, true_or_false, whole_number

RankBy = Literal["blend", "lift", "confidence"]


def _supports(name: str, value: Any) -> None:
    for support in value.values() if isinstance(value, Mapping) else [value]:
        share(name, support)


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `Recommender.fit`, each annotated with its check.

    `min_support`, `min_count` or `relative_support` make the book hold exactly the Apriori rules at that
    threshold. `min_confidence` and `min_lift` filter whichever rules there are.
    """

    min_support: Annotated[float | Mapping[Hashable, float] | None, _supports] = None
    min_count: Annotated[int | None, whole_number] = None
    relative_support: Annotated[float | None, share] = None  # of each item's own; min_count is its floor
    min_confidence: Annotated[float | None, fraction] = None
    min_lift: Annotated[float | None, number] = None
    max_length: Annotated[int | None, partial(whole_number, at_least=2)] = None  # the consequent included
    rank_by: Annotated[RankBy, partial(one_of, choices=get_args(RankBy))] = "blend"
    lift_exponent: Annotated[float | None, fraction] = None
    # In days, or in baskets where they have no times; inf forgets nothing.
    half_life: Annotated[float | None, partial(number, positive=True)] = None
    basket_weighting: Annotated[float | None, partial(number, at_most=2)] = None  # weight = size ** -this
    max_basket_size: Annotated[int, partial(whole_number, at_least=2)] = 500
    max_rules: Annotated[int, whole_number] = 3_000_000
    tune: Annotated[bool, true_or_false] = True
    threads: Annotated[int | None, whole_number] = None

    def __post_init__(self) -> None:
        for option in fields(self):
            value, (_, check) = getattr(self, option.name), get_args(option.type)
            if value is not None or option.default is not None:
                check(option.name, value)

    @property
    def fixed_support(self) -> bool:
        return any(value is not None for value in (self.min_support, self.min_count, self.relative_support))
