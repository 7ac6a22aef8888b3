"""django-parler keeps a product's name in another table."""

import pytest
from django.contrib import admin
from django.db import connection, models
from django.test.utils import isolate_apps

from recommendations.host import search
from recommendations.host.settings import config
from recommendations.host.texts import catalogue_of


@pytest.fixture
def book(transactional_db, monkeypatch):
    parler = pytest.importorskip("parler.models")
    with isolate_apps("shop"):

        class Book(parler.TranslatableModel):
            isbn = models.CharField(max_length=13)
            translations = parler.TranslatedFields(title=models.CharField(max_length=50))

            class Meta:
                app_label = "shop"

        tables = Book, Book.translations.rel.related_model
        with connection.schema_editor() as editor:
            for table in tables:
                editor.create_model(table)
        monkeypatch.setitem(vars(config()), "product_class", Book)
        yield Book
        with connection.schema_editor() as editor:
            for table in reversed(tables):
                editor.delete_model(table)


def test_products_are_found_by_their_name_in_any_language(book, rf):
    steak, tea = (book.objects.create(isbn=isbn) for isbn in ("111", "222"))
    for product, titles in {steak: ("Steak knives", "Steakmesser"), tea: ("Tea", "Tee")}.items():
        for language, title in zip(("en", "de"), titles, strict=True):
            product.translations.create(language_code=language, title=title)
    for words, found in {"tea": [tea, steak], "messer": [steak], "222": [tea], "de": []}.items():
        assert list(search.closest_first(admin.site, rf.get("/"), words)) == found


def test_runs_read_a_name_from_the_table_of_translations(book, monkeypatch):
    for setting in ("category_field", "price_field"):
        monkeypatch.setitem(vars(config()), setting, None)
    tea = book.objects.create(isbn="222")
    tea.translations.create(language_code="en", title="Green tea")
    assert catalogue_of().names == {str(tea.pk): "Green tea"}
