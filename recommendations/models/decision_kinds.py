"""The kinds of decision. Each is an effect, the pages on which it holds, and the products that it acts on.

The index, the admin's forms and its list all work from this table, so a new combination is one line here.
A new effect is also one file in `recommendations.decisions`.
"""

from enum import Enum, StrEnum, auto
from typing import Any

from django.utils.translation import gettext_lazy as _


class Effect(Enum):
    APPROVE = auto()
    BAR = auto()  # never show it
    MUTE = auto()  # do not infer it; a rule of the product's own or a pin may still show it
    PIN = auto()
    BOOST = auto()


class Side(Enum):
    """What the keys in a decision's `antecedent` or `consequent` stand for."""

    ALL = auto()  # there is no key: every page, or every product
    NEW = auto()  # there is no key: every new product
    PRODUCT = auto()
    CATEGORY = auto()  # with its sub-categories
    TERM = auto()  # "word:ssd" or "category:12": one side of a rule between words


class Kind(StrEnum):
    label: Any
    effect: Effect
    given: Side
    target: Side

    def __new__(cls, value: str, *details: Any) -> "Kind":
        kind = str.__new__(cls, value)
        kind._value_ = value
        kind.label, kind.effect, kind.given, kind.target = details
        return kind

    PIN = "pin", _("Pinned"), Effect.PIN, Side.PRODUCT, Side.PRODUCT
    PIN_CATEGORY = "pin_category", _("Pinned for a category"), Effect.PIN, Side.CATEGORY, Side.PRODUCT
    BOOST = "boost", _("Boosted"), Effect.BOOST, Side.ALL, Side.PRODUCT
    BOOST_CATEGORY = "boost_category", _("Category boosted"), Effect.BOOST, Side.ALL, Side.CATEGORY
    BOOST_NEW = "boost_new", _("Boosted"), Effect.BOOST, Side.ALL, Side.NEW
    MARGIN = "margin", _("Margin favoured"), Effect.BOOST, Side.ALL, Side.ALL
    HIDE = "hide", _("Never suggested"), Effect.BAR, Side.ALL, Side.PRODUCT
    HIDE_CATEGORY = "hide_category", _("Category never suggested"), Effect.BAR, Side.ALL, Side.CATEGORY
    BLOCK = "block", _("Blocked"), Effect.BAR, Side.PRODUCT, Side.PRODUCT
    BLOCK_CATEGORY = (
        "block_category",
        _("Blocked between categories"),
        Effect.BAR,
        Side.CATEGORY,
        Side.CATEGORY,
    )
    BLOCK_WORDS = "block_words", _("Blocked between words"), Effect.MUTE, Side.TERM, Side.TERM
    APPROVE = "approve", _("Approved"), Effect.APPROVE, Side.PRODUCT, Side.PRODUCT


def kind_choices() -> list[tuple[str, Any]]:
    """A function, so that a new kind needs no migration."""
    return [(kind.value, kind.label) for kind in Kind]
