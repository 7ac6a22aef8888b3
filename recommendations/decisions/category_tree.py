"""A decision on a category covers the categories below it, as the host's tree is now."""

import time
from collections.abc import Collection, Iterable

from recommendations.host import categories

SECONDS_VALID = 30


class CategoryTree:
    """Which of the `decided` categories each category lies in. Threads may share one.

    A category that was not there when the tree was read has it read again at once. Moving a category leaves
    no such sign, and django-treebeard sends no signal for it either, so the tree also expires.
    """

    def __init__(self, decided: Collection[str]) -> None:
        self._decided = sorted(decided)
        self._is_flat = not decided or not categories.form_a_tree()
        self._above: dict[str, list[str]] = {}
        self._expires = 0.0

    def covering(self, keys: Iterable[str]) -> list[str]:
        """The keys under which to look for the decisions on a product of these categories, each once."""
        own, above = sorted(keys), self._above
        if self._is_flat or not own:
            return own
        if time.time() > self._expires or not all(key in above for key in own):
            above = self._above = self._read(own)
            self._expires = time.time() + SECONDS_VALID
        return list(dict.fromkeys(decided for key in own for decided in above[key]))

    def _read(self, asked: list[str]) -> dict[str, list[str]]:
        """A key that the host does not list stays known, so that it does not cause a reading each time."""
        above: dict[str, list[str]] = {key: [] for key in (*self._above, *asked, *categories.tree_keys())}
        for decided in self._decided:
            for key in categories.with_descendants(decided):
                above.setdefault(key, []).append(decided)
        return above
