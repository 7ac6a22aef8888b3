from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

import recommendations.models.decision_kinds
import recommendations.models.fields

EARLIER_KINDS = ["approve", "block", "hide", "pin", "block_category", "hide_category"]


def drop_newer_decisions(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """The earlier version would misread them: it would apply one channel's decision to all, for example."""
    decisions = apps.get_model("recommendations", "Decision").objects.using(schema_editor.connection.alias)
    decisions.exclude(kind__in=EARLIER_KINDS, channel="").delete()


class Migration(migrations.Migration):
    dependencies = [
        ("recommendations", "0008_shard_parts"),
    ]

    operations = [
        migrations.CreateModel(
            name="MarginTrial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("power", models.FloatField(unique=True)),
                ("cases", models.PositiveIntegerField()),
                ("hits", models.PositiveIntegerField()),
                ("margin", models.FloatField()),
                ("measured_at", models.DateTimeField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Boost",
            fields=[],
            options={
                "verbose_name": "boost",
                "verbose_name_plural": "boosts",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("recommendations.decision",),
        ),
        migrations.AlterModelOptions(
            name="decision",
            options={
                "default_permissions": (),
                "verbose_name": "decision",
                "verbose_name_plural": "decisions",
            },
        ),
        migrations.AddField(
            model_name="decision",
            name="channel",
            field=recommendations.models.fields.KeyField(
                blank=True, default="", max_length=255, verbose_name="channel"
            ),
        ),
        migrations.AddField(
            model_name="decision",
            name="factor",
            field=models.FloatField(default=1, verbose_name="factor"),
        ),
        migrations.AddField(
            model_name="decision",
            name="yearly",
            field=models.BooleanField(default=False, verbose_name="every year"),
        ),
        migrations.AlterField(
            model_name="decision",
            name="kind",
            field=models.CharField(
                choices=recommendations.models.decision_kinds.kind_choices,
                max_length=20,
                verbose_name="decision",
            ),
        ),
        migrations.RunPython(migrations.RunPython.noop, drop_newer_decisions),
    ]
