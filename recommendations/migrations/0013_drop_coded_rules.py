from django.db import migrations

RENAME = migrations.RenameModel("PlainRule", "Rule")


class Migration(migrations.Migration):
    dependencies = [("recommendations", "0012_convert_to_plain_rules")]

    operations = [
        migrations.DeleteModel("Rule"),
        migrations.DeleteModel("RuleBlock"),
        migrations.DeleteModel("Blob"),
        # Wrapped, or Django would rename content types too. That of "rule" holds the staff's permissions.
        migrations.SeparateDatabaseAndState([RENAME], [RENAME]),
    ]
