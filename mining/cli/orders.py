"""The file that a command was given, and the products that its user names."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from mining.baskets import Baskets
from mining.cli.output import counted, say
from mining.display import item_list, label
from mining.errors import InputError
from mining.files import OrderFile, file_options

MOST_GUESSES = 5


@dataclass(frozen=True)
class Orders:
    baskets: Baskets
    charges: list[str]  # the items that are postage or fees
    notes: list[str]  # how the file was read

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
        kept = ~np.isin(baskets.codes, baskets.codes_of(self.charges))
        return replace(baskets, starts=np.append(0, kept.cumsum())[baskets.starts], codes=baskets.codes[kept])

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
    with OrderFile(options.file, command=options.typed, **file_options(options)) as file:
        baskets = replace(Baskets.from_codes(*file.coded()), names=file.names)
        notes = [f"Read {len(baskets):,} baskets of {len(baskets.items):,} items: {file.describe()}."]
        notes += [f"Left out {counted(lines, 'line')}: {reason}." for reason, lines in file.left_out.items()]
        charges = sorted(file.charges.intersection(baskets.items))
    say(*notes)
    return Orders(baskets, charges, notes)
