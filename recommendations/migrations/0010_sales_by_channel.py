"""Sales by channel, clicks in e-mail apart from those on pages, and recent order totals."""

from typing import Any

from django.db import migrations, models

import recommendations.models.fields


def mark_email_clicks(apps: Any, schema_editor: Any) -> None:
    """Until now, a placement in e-mail could be told only by its never having an impression."""
    totals = apps.get_model("recommendations", "DailyTotal").objects.using(schema_editor.connection.alias)
    on_pages = list(totals.filter(impressions__gt=0).values_list("placement", flat=True).distinct())
    totals.exclude(placement__in=on_pages).update(email_clicks=models.F("clicks"))


def drop_repeated_sales(apps: Any, schema_editor: Any) -> None:
    """An order that was recorded again after another click has two rows for a product. The first counts."""
    sales = apps.get_model("recommendations", "Sale").objects.using(schema_editor.connection.alias)
    lines = sales.exclude(order="").values("order", "product")
    for line in list(lines.annotate(rows=models.Count("pk"), first=models.Min("pk")).filter(rows__gt=1)):
        sales.filter(order=line["order"], product=line["product"], pk__gt=line["first"]).delete()


def merge_channels(apps: Any, schema_editor: Any) -> None:
    """The earlier version has one row for a day, a placement and a source, so the channels are added up."""
    totals = apps.get_model("recommendations", "DailyTotal").objects.using(schema_editor.connection.alias)
    figures = ("impressions", "clicks", "purchases", "revenue")
    groups = totals.values("day", "placement", "source").annotate(rows=models.Count("pk")).filter(rows__gt=1)
    for day, placement, source in list(groups.values_list("day", "placement", "source")):
        rows = totals.filter(day=day, placement=placement, source=source)
        first, *others = rows.order_by("pk")
        rows.exclude(pk=first.pk).delete()
        rows.update(**{name: sum(getattr(row, name) for row in (first, *others)) for name in figures})


class Migration(migrations.Migration):
    dependencies = [
        ("recommendations", "0009_boosts_seasons_channels"),
    ]

    operations = [
        migrations.CreateModel(
            name="OrderTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField(db_index=True)),
                ("order", recommendations.models.fields.KeyField(max_length=255, null=True)),  # type: ignore[misc]
                ("amount", models.FloatField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("order",), name="recommendations_total_once")
                ],
            },
        ),
        migrations.RemoveConstraint(
            model_name="dailytotal",
            name="recommendations_one_total",
        ),
        migrations.AddField(
            model_name="click",
            name="channel",
            field=recommendations.models.fields.KeyField(blank=True, default="", max_length=255),
        ),
        migrations.AddField(
            model_name="dailytotal",
            name="channel",
            field=recommendations.models.fields.KeyField(
                blank=True, default="", max_length=255, verbose_name="channel"
            ),
        ),
        migrations.AddField(
            model_name="dailytotal",
            name="email_clicks",
            field=models.PositiveBigIntegerField(default=0, verbose_name="clicks in e-mail"),
        ),
        migrations.AddField(
            model_name="sale",
            name="channel",
            field=recommendations.models.fields.KeyField(blank=True, default="", max_length=255),
        ),
        migrations.AlterField(
            model_name="click",
            name="source",
            field=models.CharField(max_length=20),
        ),
        migrations.AlterField(
            model_name="dailytotal",
            name="source",
            field=models.CharField(max_length=20, verbose_name="source"),
        ),
        migrations.AlterField(
            model_name="sale",
            name="source",
            field=models.CharField(max_length=20),
        ),
        migrations.AddConstraint(
            model_name="dailytotal",
            constraint=models.UniqueConstraint(
                fields=("day", "placement", "source", "channel"), name="recommendations_one_total"
            ),
        ),
        migrations.RunPython(mark_email_clicks, migrations.RunPython.noop),
        migrations.RunPython(drop_repeated_sales, migrations.RunPython.noop),
        migrations.RunPython(migrations.RunPython.noop, merge_channels),
    ]
