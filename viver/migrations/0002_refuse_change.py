from django.db import migrations


class Migration(migrations.Migration):
    """The function behind every trigger that keeps a table's rows as they were written."""

    dependencies = [("viver", "0001_initial")]
    operations = [
        migrations.RunSQL(
            """
            CREATE FUNCTION viver_refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                RAISE integrity_constraint_violation USING MESSAGE = 'rows of ' || TG_TABLE_NAME || ' never change';
            END $$
            """,
            "DROP FUNCTION viver_refuse_change",
        )
    ]
