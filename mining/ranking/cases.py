"""Questions with known answers: hide one item of a newer basket, and give the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mining.baskets import Baskets

OLDER_SHARE = 0.8
LIMIT = 10


def split(baskets: Baskets) -> tuple[Baskets, Baskets]:
    """The older baskets, to fit on, and the newer, to predict."""
    older = int(len(baskets) * OLDER_SHARE)
    return baskets.select(slice(older)), baskets.select(slice(older, None))


@dataclass(frozen=True, eq=False)
class Cases:
    """Case `c` gives the items `given[starts[c]:starts[c + 1]]` and hides `hidden[c]`."""

    starts: NDArray[np.int64]
    given: NDArray[np.int32]
    hidden: NDArray[np.int32]

    @classmethod
    def draw(cls, baskets: Baskets, most: int, seed: int = 0) -> Self:
        """Carts from a random `most` of the baskets of two or more items, each in a random order."""
        random = np.random.default_rng(abs(seed))
        chosen = np.zeros(len(baskets), bool)
        chosen[random.permutation(np.flatnonzero(np.diff(baskets.starts) > 1))[:most]] = True
        drawn = baskets.select(chosen)
        basket = np.repeat(np.arange(len(drawn)), np.diff(drawn.starts))
        shuffled = drawn.codes[np.argsort(basket + random.random(len(basket)) / 2)]
        firsts = drawn.starts[:-1]
        return cls(drawn.starts - np.arange(len(drawn) + 1), np.delete(shuffled, firsts), shuffled[firsts])

    def __len__(self) -> int:
        return len(self.hidden)

    def pages(self) -> Self:
        """The same cases, with only one of the items given."""
        return type(self)(np.arange(len(self) + 1), self.given[self.starts[:-1]], self.hidden)

    def take(self, keep: NDArray[np.bool_]) -> Self:
        carts = Baskets(self.starts, self.given, ()).select(keep)
        return type(self)(carts.starts, carts.codes, self.hidden[keep])

    def mentions(self, item_count: int) -> NDArray[np.bool_]:
        """For each code, whether a case gives it. A last, true entry answers for the padding, -1."""
        given = np.zeros(item_count + 1, bool)
        given[self.given] = given[-1] = True
        return given

    def recoded(self, code_of: NDArray[np.int32]) -> Self:
        return type(self)(self.starts, code_of[self.given], code_of[self.hidden])

    def bestseller_places(self) -> NDArray[np.int64]:
        """Where the plain bestseller list puts each hidden item, from 0, if codes are ranks by sales."""
        above = self.given < np.repeat(self.hidden, np.diff(self.starts))
        return np.asarray(self.hidden - np.diff(np.append(0, np.cumsum(above))[self.starts]), np.int64)
