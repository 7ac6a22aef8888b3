"""Add countries, which are the sales channels. Existing orders belong to none."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("shop", "0004_product_cost_and_words"),
    ]

    operations = [
        migrations.CreateModel(
            name="Country",
            fields=[
                (
                    "code",
                    models.SlugField(
                        help_text="Such as GB.", max_length=8, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                (
                    "position",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="New visitors start in the first country."
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "countries",
                "ordering": ["position", "name"],
            },
        ),
        migrations.AddField(
            model_name="order",
            name="country",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                to="shop.country",
            ),
        ),
        migrations.AddField(
            model_name="product",
            name="not_sold_in",
            field=models.ManyToManyField(blank=True, related_name="withheld_products", to="shop.country"),
        ),
    ]
