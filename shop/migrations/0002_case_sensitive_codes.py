"""Make `85123a` and `85123A` two SKUs on MariaDB and MySQL too, whose default collations ignore case."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def compare_codes_exactly(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    if schema_editor.connection.vendor == "mysql":
        for table, column in [("shop_product", "sku"), ("shop_order", "reference")]:
            schema_editor.execute(
                f"ALTER TABLE {table} MODIFY {column} varchar(255) COLLATE utf8mb4_bin NOT NULL"
            )


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("shop", "0001_initial")]
    operations = [migrations.RunPython(compare_codes_exactly, migrations.RunPython.noop)]
