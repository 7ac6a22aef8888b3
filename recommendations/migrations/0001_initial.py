import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import recommendations.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("approve", "Approved"),
                            ("block", "Blocked"),
                            ("hide", "Never suggested"),
                            ("pin", "Pinned"),
                        ],
                        max_length=10,
                        verbose_name="decision",
                    ),
                ),
                (
                    "antecedent",
                    recommendations.models.fields.KeysField(blank=True, default=tuple, verbose_name="for"),
                ),
                (
                    "consequent",
                    recommendations.models.fields.KeyField(
                        db_index=True, max_length=255, verbose_name="suggested product"
                    ),
                ),
                ("position", models.PositiveSmallIntegerField(default=1, verbose_name="position")),
                ("starts_at", models.DateTimeField(blank=True, null=True, verbose_name="from")),
                ("ends_at", models.DateTimeField(blank=True, null=True, verbose_name="until")),
                ("decided_by", models.CharField(blank=True, max_length=255, verbose_name="decided by")),
                (
                    "decided_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="decided"),
                ),
                (
                    "lead",
                    recommendations.models.fields.KeyField(db_index=True, editable=False, max_length=255),
                ),
                ("subject", models.CharField(editable=False, max_length=64, unique=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="MiningRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Waiting for a worker"),
                            ("running", "Running"),
                            ("live", "Live"),
                            ("previous", "Kept for rollback"),
                            ("held", "Held for confirmation"),
                            ("retired", "Retired"),
                            ("unchanged", "No change in the orders"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                (
                    "phase",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("read", "Reading orders"),
                            ("tune", "Tuning the ranking"),
                            ("mine", "Mining rules"),
                            ("write", "Writing rules"),
                            ("publish", "Publishing"),
                            ("retire", "Retiring old rules"),
                        ],
                        max_length=10,
                        verbose_name="phase",
                    ),
                ),
                ("progress", models.FloatField(default=0, verbose_name="progress of the phase")),
                ("requested_by", models.CharField(blank=True, max_length=255, verbose_name="requested by")),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="created"),
                ),
                ("started_at", models.DateTimeField(blank=True, null=True, verbose_name="started")),
                ("finished_at", models.DateTimeField(blank=True, null=True, verbose_name="finished")),
                ("error", models.TextField(blank=True, verbose_name="why it was not published")),
                ("order_count", models.PositiveBigIntegerField(default=0, verbose_name="orders")),
                ("line_count", models.PositiveBigIntegerField(default=0, verbose_name="order lines")),
                ("product_count", models.PositiveBigIntegerField(default=0, verbose_name="products sold")),
                ("rule_count", models.PositiveBigIntegerField(default=0, verbose_name="rules")),
                (
                    "covered_products",
                    models.PositiveBigIntegerField(default=0, verbose_name="products with rules"),
                ),
                ("covered_sales", models.FloatField(default=0, verbose_name="share of sales with rules")),
                ("settings", models.JSONField(blank=True, default=dict, verbose_name="settings")),
                ("left_out", models.JSONField(blank=True, default=dict, verbose_name="left out")),
                (
                    "report",
                    models.JSONField(
                        blank=True, default=dict, verbose_name="thresholds, tuning and hit rate"
                    ),
                ),
                ("timings", models.JSONField(blank=True, default=dict, verbose_name="seconds by phase")),
                ("fingerprint", models.CharField(blank=True, editable=False, max_length=64)),
                ("ranking", models.TextField(blank=True, editable=False)),
            ],
            options={
                "verbose_name": "mining run",
                "verbose_name_plural": "overview and runs",
                "ordering": ("-pk",),
            },
        ),
        migrations.CreateModel(
            name="Publication",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.CharField(blank=True, max_length=32)),
                ("refreshed_at", models.DateTimeField(null=True)),
                ("lease_holder", models.BigIntegerField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="DailyTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField(verbose_name="day")),
                ("placement", models.CharField(max_length=50, verbose_name="placement")),
                ("source", models.CharField(max_length=10, verbose_name="source")),
                ("impressions", models.PositiveBigIntegerField(default=0, verbose_name="impressions")),
                ("clicks", models.PositiveBigIntegerField(default=0, verbose_name="clicks")),
                (
                    "purchases",
                    models.PositiveBigIntegerField(default=0, verbose_name="purchases after a click"),
                ),
                (
                    "revenue",
                    models.DecimalField(
                        decimal_places=2, default=0, max_digits=18, verbose_name="attributed revenue"
                    ),
                ),
            ],
            options={
                "verbose_name": "daily total",
                "verbose_name_plural": "sales report",
                "default_permissions": ("view",),
                "constraints": [
                    models.UniqueConstraint(
                        fields=("day", "placement", "source"), name="recommendations_one_total"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="HiddenProduct",
            fields=[],
            options={
                "verbose_name": "never-suggested product",
                "verbose_name_plural": "never-suggested products",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("recommendations.decision",),
        ),
        migrations.CreateModel(
            name="Pin",
            fields=[],
            options={
                "verbose_name": "pin",
                "verbose_name_plural": "pins",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("recommendations.decision",),
        ),
        migrations.CreateModel(
            name="Review",
            fields=[],
            options={
                "verbose_name": "rule decision",
                "verbose_name_plural": "rule decisions",
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("recommendations.decision",),
        ),
        migrations.CreateModel(
            name="RuleDigests",
            fields=[
                ("first_rule", models.BigIntegerField(primary_key=True, serialize=False)),
                ("data", models.BinaryField()),
                (
                    "run",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="recommendations.miningrun",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("antecedent", recommendations.models.fields.KeysField(verbose_name="if the order has")),
                (
                    "consequent",
                    recommendations.models.fields.KeyField(max_length=255, verbose_name="it also has"),
                ),
                ("lead", recommendations.models.fields.KeyField(editable=False, max_length=255)),
                ("length", models.PositiveSmallIntegerField(verbose_name="products in the rule")),
                ("ranks", models.TextField(editable=False)),
                ("count", models.PositiveIntegerField(verbose_name="orders")),
                ("antecedent_count", models.PositiveIntegerField(verbose_name="orders with the antecedent")),
                ("support", models.FloatField(verbose_name="support")),
                ("confidence", models.FloatField(verbose_name="confidence")),
                ("lift", models.FloatField(verbose_name="lift")),
                (
                    "conviction",
                    models.FloatField(
                        help_text="Empty where it is infinite.", null=True, verbose_name="conviction"
                    ),
                ),
                ("score", models.FloatField(verbose_name="score on a product page")),
                ("cart_score", models.FloatField(verbose_name="score in a cart")),
                (
                    "run",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="rules",
                        to="recommendations.miningrun",
                        verbose_name="run",
                    ),
                ),
            ],
            options={
                "verbose_name": "rule",
                "verbose_name_plural": "rules",
                "indexes": [models.Index(fields=["run", "lead"], name="recommendations_rule_lead")],
            },
        ),
    ]
