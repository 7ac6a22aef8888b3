"""What is known of the shopper whom a list is for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mining.ranking.catalogue import NewItem
from mining.ranking.history import RECENT_PRODUCTS, History
from mining.ranking.partner_signals import Product
from mining.ranking.summary import Items

# Partners are inferred for only so many products, since each takes time.
MOST_OF_THE_CART, MOST_OF_THE_RECENT = 10, 5


@dataclass(frozen=True, eq=False)
class Shopper:
    cart: Items  # one item for a product's page
    new: Sequence[NewItem] = ()  # further products of the cart
    viewed: Sequence[int] = ()  # the latest first
    history: History | None = None
    channel: str | None = None

    @cached_property
    def recent(self) -> Items:
        """The products that were viewed, and then those that were bought, the latest first."""
        bought = self.history.leads if self.history else []
        return np.array(list(dict.fromkeys([*self.viewed[:RECENT_PRODUCTS], *bought])), np.intp)

    @cached_property
    def cart_products(self) -> list[Product]:
        """Of a large cart, the new and the rarest products. They have the fewest rules of their own."""
        return [*self.new, *sorted(self.cart.tolist(), reverse=True)][:MOST_OF_THE_CART]

    @cached_property
    def recent_products(self) -> list[Product]:
        in_cart = set(self.cart.tolist())
        return [code for code in self.recent.tolist() if code not in in_cart][:MOST_OF_THE_RECENT]
