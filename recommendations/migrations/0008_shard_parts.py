from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps


def prepare_postgresql(apps: StateApps, editor: BaseDatabaseSchemaEditor) -> None:
    """The rows last for one run, so they are worth neither logging nor compressing."""
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE recommendations_shardpart SET UNLOGGED, ALTER data SET STORAGE EXTERNAL")


class Migration(migrations.Migration):
    dependencies = [("recommendations", "0007_sales_and_experiments")]

    operations = [
        migrations.CreateModel(
            name="ShardPart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("run", models.BigIntegerField()),
                ("name", models.CharField(max_length=64)),
                ("part", models.IntegerField()),
                ("data", models.BinaryField()),
            ],
            options={
                "default_permissions": (),
                "constraints": [
                    models.UniqueConstraint(fields=("run", "name", "part"), name="recommendations_shard_part")
                ],
            },
        ),
        migrations.RunPython(
            prepare_postgresql, migrations.RunPython.noop, atomic=False, hints={"model_name": "shardpart"}
        ),
    ]
