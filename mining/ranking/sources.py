"""Where a suggestion comes from. The library and the Django app share this one enum."""

from enum import StrEnum


class Source(StrEnum):
    RULE = "rule"  # a rule about products, which a merchant can read
    PINNED = "pinned"  # the merchant chose it
    POPULAR = "popular"  # a bestseller
    REORDER = "reorder"  # the customer has bought it before
    INFERRED = "inferred"  # a likely partner that no rule of this product states
    SIMILAR = "similar"  # an alternative to the product
    TRENDING = "trending"  # it sells better lately than it used to
    NEW = "new"  # it was added to the shop lately
    VIEWED = "viewed"  # the shopper has looked at it
