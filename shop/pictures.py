"""Pictures without image files: an emoji, or failing that initials, on a tinted tile."""

import re
import unicodedata
import zlib
from contextlib import suppress
from typing import NamedTuple

from shop.models import Product

TINTS = 8  # shop.css has a colour for each
FIRST_EMOJI = "\N{CYCLONE}"

# Words that Unicode does not use as the name of an emoji. For those that it does, see `_emoji_for`.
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
    "☕": "coffee mug cup",
    "🫖": "tea",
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
    words = re.findall(r"[^\W_]+", product.name)
    # In English the last noun names the thing: "milk chocolate" is chocolate.
    emoji = product.emoji or next(filter(None, map(_emoji_for, reversed(words))), "")
    initials = "".join(word[0] for word in words[:2]).upper()
    return Picture(emoji or initials, bool(emoji), zlib.crc32(product.name.encode()) % TINTS)


def _emoji_for(word: str) -> str:
    word = word.lower()
    for form in (word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)):
        if form in EMOJI:
            return EMOJI[form]
        with suppress(KeyError):
            if (character := unicodedata.lookup(form)) >= FIRST_EMOJI:
                return character
    return ""
