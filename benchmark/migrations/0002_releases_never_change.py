from django.db import migrations

FROZEN = "id, name, dataset_id, sha256, size, balance, simulated, created_by_id, created_at"


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0001_initial"), ("viver", "0002_refuse_change")]
    operations = [
        migrations.RunSQL(
            f"""
            CREATE TRIGGER never_changes BEFORE UPDATE OF {FROZEN} OR DELETE ON benchmark_release
                FOR EACH ROW EXECUTE FUNCTION viver_refuse_change();
            CREATE TRIGGER never_changes BEFORE UPDATE OR DELETE ON benchmark_entry
                FOR EACH ROW EXECUTE FUNCTION viver_refuse_change();
            CREATE FUNCTION benchmark_is_frozen(uuid) RETURNS boolean LANGUAGE sql
                RETURN EXISTS (SELECT FROM benchmark_release WHERE id = $1);
            CREATE TRIGGER never_grows BEFORE INSERT ON benchmark_entry
                FOR EACH ROW WHEN (benchmark_is_frozen(NEW.release_id)) EXECUTE FUNCTION viver_refuse_change();
            """,
            """
            DROP FUNCTION benchmark_is_frozen CASCADE;
            DROP TRIGGER never_changes ON benchmark_entry;
            DROP TRIGGER never_changes ON benchmark_release;
            """,
        )
    ]
