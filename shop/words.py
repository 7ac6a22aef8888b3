"""Text as the shop's search compares it: words with no capitals, accents or punctuation."""

import re
import unicodedata
from typing import Any

from django.db import models

APOSTROPHES = "'’"


def plain_words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text).casefold()
    kept = "".join(each for each in letters if not unicodedata.combining(each) and each not in APOSTROPHES)
    return re.findall(r"[^\W_]+", kept)


def spaced(words: list[str]) -> str:
    """With a space at each end too, so that " tea " finds the whole word wherever it stands."""
    return f" {' '.join(words)} "


class WordsField(models.TextField):
    """The plain words of the field named `source`. `save` and `bulk_create` fill it in; `update` does not."""

    def __init__(self, *, source: str, **options: Any) -> None:
        self.source = source
        super().__init__(**options)

    def deconstruct(self) -> Any:
        name, path, arguments, options = super().deconstruct()
        return name, path, arguments, {**options, "source": self.source}

    def pre_save(self, model_instance: models.Model, add: bool) -> str:
        words = spaced(plain_words(getattr(model_instance, self.source)))
        setattr(model_instance, self.attname, words)
        return words
