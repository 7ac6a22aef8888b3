from django.db import migrations, models

import recommendations.models.fields
import recommendations.models.rules


def primary_key() -> tuple[str, "models.BigAutoField[int, int]"]:
    return "id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


class Migration(migrations.Migration):
    dependencies = [("recommendations", "0010_sales_by_channel")]

    operations = [
        migrations.AddField(
            "MiningRun", "customer_count", models.PositiveBigIntegerField(default=0, verbose_name="customers")
        ),
        migrations.AddField("Publication", "rolled_back_at", models.DateTimeField(null=True)),
        migrations.CreateModel(
            name="PlainRule",
            fields=[
                primary_key(),
                ("first_run", models.BigIntegerField(verbose_name="written by run")),
                ("lead", recommendations.models.fields.KeyField(max_length=255)),
                ("antecedent", recommendations.models.fields.KeysField(verbose_name="for")),
                (
                    "consequent",
                    recommendations.models.fields.KeyField(max_length=255, verbose_name="suggested product"),
                ),
                ("length", models.SmallIntegerField(verbose_name="products in the rule")),
                ("later", models.BooleanField(verbose_name="went on to buy")),
                ("count", models.IntegerField()),
                ("antecedent_count", models.IntegerField()),
                ("score", recommendations.models.rules.Float32Field()),
                ("cart_score", recommendations.models.rules.Float32Field()),
            ],
            options={
                "verbose_name": "rule",
                "verbose_name_plural": "rules",
                "indexes": [models.Index(fields=["lead", "first_run"], name="recommendations_rule_lead")],
            },
            managers=[("stored", models.Manager())],
        ),
        migrations.CreateModel(
            name="RunProduct",
            fields=[
                primary_key(),
                (
                    "run",
                    models.ForeignKey(
                        "recommendations.miningrun",
                        models.DO_NOTHING,
                        related_name="products",
                        db_constraint=False,
                        db_index=False,
                    ),
                ),
                ("product", recommendations.models.fields.KeyField(max_length=255)),
                ("order_count", models.IntegerField()),
                ("customer_count", models.IntegerField()),
                ("first_run", models.BigIntegerField()),
                ("rule_count", models.IntegerField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("run", "product"), name="recommendations_run_product")
                ],
            },
        ),
        migrations.CreateModel(
            name="SummaryPart",
            fields=[
                primary_key(),
                ("run", models.BigIntegerField()),
                ("name", models.CharField(max_length=64)),
                ("part", models.IntegerField()),
                ("data", models.BinaryField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(
                        fields=("run", "name", "part"), name="recommendations_summary_part"
                    )
                ],
            },
        ),
    ]
