from itertools import count

import pytest

from tests.hosts.text_shop.models import Article, Line

# Keys that a careless reader would take for one another, for a number, or for nothing.
CODES = {
    "tea": "85123A",
    "honey": "85123a",
    "mug": '3/4" a|b%7C',
    "lemon": "crème 🍋, {x}\\'",
    "bread": "007",
    "butter": "7",
    "soap": "NULL",
}


class Store:
    def __init__(self):
        self._receipts = count()

    def place(self, baskets, cancelled=False, using="default"):
        names = {name for basket in baskets for name in basket}
        articles = [Article(code=CODES.get(name, name), name=name) for name in names]
        Article.objects.using(using).bulk_create(articles, ignore_conflicts=True)
        Line.objects.using(using).bulk_create(
            Line(receipt=f"R-{number}", article_id=CODES.get(name, name), void=cancelled)
            for basket, number in zip(baskets, self._receipts, strict=False)
            for name in basket
        )
        return {article.name: article for article in Article.objects.using(using)}

    def withdraw(self, product):
        Article.objects.filter(pk=product.pk).update(listed=False)


@pytest.fixture
def store():
    return Store()
