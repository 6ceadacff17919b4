from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_initial"), ("viver", "0002_refuse_change")]
    operations = [
        migrations.RunSQL(
            "CREATE TRIGGER never_changes BEFORE UPDATE OR DELETE ON annotation_revision "
            "FOR EACH ROW EXECUTE FUNCTION viver_refuse_change()",
            "DROP TRIGGER never_changes ON annotation_revision",
        )
    ]
