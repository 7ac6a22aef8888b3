"""The file that a command was given, what it says of its products, and those that the user names."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import compress
from typing import Any

import numpy as np

from mining.baskets import Baskets
from mining.cli.output import counted, say
from mining.display import item_list, label
from mining.errors import InputError
from mining.files import OrderFile, file_options
from mining.files.columns import count_pairs

MOST_GUESSES = 5


@dataclass(frozen=True)
class Orders:
    baskets: Baskets
    charges: list[str]  # the items that are postage or fees
    notes: list[str]  # how the file was read
    # The `names`, `categories` and `prices` of the goods, as keywords for `Recommender.fit`.
    catalogue: dict[str, Any] = field(default_factory=dict)

    @property
    def charge_notes(self) -> list[str]:
        return (
            [f"Left out as charges: {item_list(self.charges, self.baskets.names)}."] if self.charges else []
        )

    def goods(self) -> Baskets:
        """The baskets without their charges: nobody wants postage suggested."""
        baskets = self.baskets
        if not self.charges:
            return baskets
        say(*self.charge_notes)
        is_good = ~np.isin(np.arange(len(baskets.items)), baskets.codes_of(self.charges))
        kept, new_code = is_good[baskets.codes], is_good.cumsum(dtype=np.int32) - 1
        return replace(
            baskets,
            starts=np.append(0, kept.cumsum())[baskets.starts],
            codes=new_code[baskets.codes[kept]],
            items=list(compress(baskets.items, is_good)),
        )

    def find(self, texts: Iterable[str], setting: str) -> list[str]:
        """The item for each SKU or name. Letter case matters only where it tells items apart."""
        items = set(self.baskets.items)
        return [text if text in items else self._named(text, setting) for text in texts]

    def _named(self, text: str, setting: str) -> str:
        names, wanted = self.baskets.names, text.strip().casefold()
        spellings: dict[str, list[str]] = {}
        for item in self.baskets.items:
            for spelling in {each.casefold() for each in (item, names.get(item, item), label(item, names))}:
                spellings.setdefault(spelling, []).append(item)
        found = spellings.get(wanted, [])
        if len(found) == 1:
            return found[0]
        problem = "is the name of several items" if found else "is in no basket"
        near = [each for each in spellings if wanted in each] or get_close_matches(wanted, spellings)
        guesses = list(dict.fromkeys(found or (item for each in near for item in spellings[each])))
        advice = f" Did you mean one of these? {item_list(guesses[:MOST_GUESSES], names)}" if guesses else ""
        raise InputError(f"{setting} names {text!r}, which {problem}.{advice}")


def read(options: Namespace) -> Orders:
    """Commands that rank products also read categories and prices, but do not stop for a fault in those."""
    try:
        orders = _read(options, details=options.ranks_products)
    except InputError as error:
        if not options.ranks_products:
            raise
        orders = _read(options, details=False)
        orders.notes.append(f"Categories and prices were not read. {str(error).splitlines()[0]}")
    say(*orders.notes)
    return orders


def _read(options: Namespace, details: bool) -> Orders:
    with OrderFile(options.file, details=details, command=options.typed, **file_options(options)) as file:
        if not file.sold_lines:
            raise InputError("The file has no sold order lines.")
        baskets = replace(Baskets.from_codes(*file.coded()), names=file.names)
        notes = [f"Read {len(baskets):,} baskets of {len(baskets.items):,} items: {file.describe()}."]
        notes += [f"Left out {counted(lines, 'line')}: {reason}." for reason, lines in file.left_out.items()]
        return Orders(
            baskets, sorted(file.charges), notes, _catalogue(file) if options.ranks_products else {}
        )


def _catalogue(file: OrderFile) -> dict[str, Any]:
    """Each product's usual name, every category that it was sold under, and the last price in the file."""
    names: dict[str, str] = {}
    prices: dict[str, float] = {}
    categories: dict[str, set[str]] = {}
    for lines in file:
        for item, name, _ in count_pairs(lines.item, lines.name):
            if any(map(str.isalpha, name)):  # in a file of baskets, a product's number stands for its name
                names[item] = file.names.get(item, name)
        for item, category, _ in count_pairs(lines.item, lines.category):
            if category:
                categories.setdefault(item, set()).add(category)
        priced = lines.price > 0
        prices.update(zip(lines.item.take(priced).tolist(), lines.price[priced].tolist(), strict=True))
    found: dict[str, dict[str, Any]] = {"names": names, "categories": categories, "prices": prices}
    return {
        keyword: {item: value for item, value in values.items() if item not in file.charges}
        for keyword, values in found.items()
    }
