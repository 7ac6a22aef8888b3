"""Keyword arguments as flags of a command, and back."""

import re
import shlex
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Collection, Iterable, Mapping
from typing import Any

Flags = dict[str, dict[str, Any]]  # keyword -> what argparse needs to make it a flag

CHARACTERS = {"tab": "\t", "\\t": "\t", "space": " ", "newline": "\n"}  # that are hard to type


def flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def add_flags(parser: ArgumentParser, title: str, flags: Flags, description: str | None = None) -> None:
    """A flag that is not given leaves no attribute, so the library's own default holds."""
    group = parser.add_argument_group(title, description)
    for keyword, settings in flags.items():
        metavar: dict[str, Any] = {"metavar": "N"} if "type" in settings else {}
        group.add_argument(flag(keyword), default=SUPPRESS, **metavar | settings)


def given(options: Mapping[str, Any], keywords: Iterable[str]) -> dict[str, Any]:
    """Those of the parsed `options` that are among `keywords` and were given."""
    return {keyword: options[keyword] for keyword in keywords if options.get(keyword) is not None}


def as_flags(options: Mapping[str, Any]) -> str:
    """Each flag after a space, quoted for a shell."""
    spelt = {character: word for word, character in reversed(CHARACTERS.items())}
    return "".join(
        f" {flag(keyword)}{'=' if word.startswith('-') else ' '}{shlex.quote(spelt.get(word, word))}"
        for keyword, value in options.items()
        for word in words(value)
    )


def words(value: object) -> list[str]:
    """A flag's values as text: several if it is repeated, and none for None."""
    values = value if isinstance(value, Collection) and not isinstance(value, str) else [value]
    return [str(each) for each in values if each is not None]


def with_flags(message: str, flags: Flags) -> str:
    """The library's messages name keywords; a command's user has flags."""
    return re.sub(
        r"(?<![\w'/])\w+_\w+(?![\w'/])", lambda word: flag(word[0]) if word[0] in flags else word[0], message
    )
