"""Pictures without image files: an emoji, or failing that initials, on a tinted tile."""

import re
import unicodedata
import zlib
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from shop.models import Product

TINTS = 8  # shop.css has a colour for each
FIRST_EMOJI = "\N{CYCLONE}"

# Words that Unicode does not use as the name of an emoji. For those that it does, see `_named_by_unicode`.
WORDS = {
    "🥛": "milk buttermilk cream",
    "🥣": "yogurt yoghurt cereal curd bowl",
    "🧀": "cheese",
    "🍞": "loaf roll bun",
    "🥐": "pastry",
    "🍰": "cake dessert cakestand",
    "🍪": "biscuit",
    "🍫": "chocolate cocoa",
    "🍬": "sweet gum",
    "🥨": "snack",
    "🥜": "nut",
    "🍎": "apple fruit",
    "🍊": "citrus",
    "🍓": "berry jam",
    "🥕": "vegetable",
    "🌿": "herb",
    "🧂": "salt spice sugar",
    "🌾": "flour",
    "🍚": "rice",
    "🍝": "pasta",
    "🍲": "soup meal",
    "🫙": "jar sauce mustard mayonnaise ketchup vinegar spread",
    "🫒": "oil",
    "🧈": "margarine",
    "🥩": "meat beef pork steak",
    "🍗": "chicken turkey ham",
    "🌭": "sausage frankfurter",
    "☕": "coffee mug cup teacup",
    "🫖": "tea teapot",
    "💧": "water",
    "🧃": "juice",
    "🥤": "soda cola beverage drink",
    "🍺": "beer",
    "🍷": "wine",
    "🥃": "whisky brandy rum liquor liqueur",
    "🧼": "soap cleaner detergent softener",
    "🧻": "napkin tissue towel",
    "🧴": "bottle cosmetic spray",
    "🛍️": "bag shopper",
    "📦": "box tin",
    "🧺": "basket",
    "🎁": "gift wrap",
    "💌": "card",
    "🎄": "christmas",
    "🎉": "bunting party garland decoration",
    "💗": "heart",
    "🕯️": "candle holder",
    "🏮": "lantern",
    "💡": "light bulb lamp",
    "⏰": "clock",
    "🖼️": "frame",
    "🪧": "sign",
    "🍽️": "plate dish cutlery",
    "✏️": "pen pencil",
    "📿": "necklace bracelet",
    "💎": "earring",
    "🌸": "flower",
    "🪴": "plant pot garden",
    "🧸": "toy doll",
}
EMOJI = {word: emoji for emoji, words in WORDS.items() for word in words.split()}


class Picture(NamedTuple):
    symbol: str
    is_emoji: bool
    tint: int


def picture_of(product: Product) -> Picture:
    words = re.findall(r"[^\W_]+", product.name.lower())
    # In English the last noun names the thing: "milk chocolate" is chocolate.
    nouns = [form for word in reversed(words) for form in _singulars(word)]
    matches = chain([product.emoji], map(EMOJI.get, nouns), map(_named_by_unicode, nouns))
    emoji = next(filter(None, matches), "")
    initials = words[0][0] + words[1][0] if len(words) > 1 else "".join(words)[:2]
    return Picture(emoji or initials.upper(), bool(emoji), zlib.crc32(product.name.encode()) % TINTS)


def _singulars(word: str) -> list[str]:
    return [word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)]


def _named_by_unicode(noun: str) -> str | None:
    with suppress(KeyError):
        if (character := unicodedata.lookup(noun)) >= FIRST_EMOJI:
            return character
    return None
