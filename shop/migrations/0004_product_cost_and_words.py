"""Give products a cost, and store their plain words so that a search need not work them out for every row."""

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from shop.words import WordsField


def fill_in_words(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for product in apps.get_model("shop", "Product").objects.using(schema_editor.connection.alias):
        product.save(update_fields=["name_words", "category_words"])


class Migration(migrations.Migration):
    dependencies = [("shop", "0003_order_customer")]
    operations = [
        migrations.AddField(
            "product",
            "cost",
            models.DecimalField(
                max_digits=12,
                decimal_places=2,
                null=True,
                blank=True,
                help_text="What the shop pays for one.",
            ),
        ),
        migrations.AddField(
            "product", "name_words", WordsField(source="name", db_default="", editable=False)
        ),
        migrations.AddField(
            "product", "category_words", WordsField(source="category", db_default="", editable=False)
        ),
        migrations.RunPython(fill_in_words, migrations.RunPython.noop),
    ]
