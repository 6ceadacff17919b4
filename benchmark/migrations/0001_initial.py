import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

FROZEN = "id, name, dataset_id, sha256, size, balance, human, simulated, unaudited, created_by_id, created_at"
RELEASES_NEVER_CHANGE = migrations.RunSQL(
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


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("annotation", "0001_initial"),
        ("viver", "0002_refuse_change"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Judgement",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                (
                    "consistent",
                    models.BooleanField(
                        help_text="Null for an unreadable reply, which counts as no.", null=True
                    ),
                ),
                ("text", models.TextField()),
                ("input_tokens", models.PositiveIntegerField(null=True)),
                ("output_tokens", models.PositiveIntegerField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=64, unique=True)),
                ("sha256", models.CharField(max_length=64)),
                ("size", models.PositiveIntegerField()),
                (
                    "balance",
                    models.JSONField(help_text='By task, the counts "true", "false" and "lone" (halves).'),
                ),
                (
                    "human",
                    models.JSONField(default=dict, help_text="The blind votes' tallies, by metric and task."),
                ),
                (
                    "simulated",
                    models.BooleanField(default=False, help_text="A script cast some of its blind votes."),
                ),
                (
                    "unaudited",
                    models.PositiveIntegerField(
                        default=0, help_text="Samples of batches that skipped their audit."
                    ),
                ),
                ("public", models.BooleanField(default=False, help_text="Anyone may see its leaderboard.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="releases",
                        to="annotation.dataset",
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField(help_text="From 0, without gaps.")),
                ("key", models.CharField(help_text="The user's own id.", max_length=200)),
                ("pair", models.CharField(max_length=200, null=True)),
                ("votes", models.PositiveSmallIntegerField(default=0)),
                ("misses", models.PositiveSmallIntegerField(default=0)),
                ("task", models.CharField(max_length=30)),
                ("prompt", models.TextField()),
                (
                    "question",
                    models.TextField(
                        help_text="Kept whole, so that new wording for a task changes no release."
                    ),
                ),
                (
                    "images",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64), size=None
                    ),
                ),
                ("answer", models.BooleanField()),
                ("explanation", models.TextField(blank=True)),
                ("regions", models.JSONField(default=list)),
                ("credit", models.TextField(blank=True)),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="annotation.revision",
                    ),
                ),
                (
                    "release",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="benchmark.release",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("measured", "Measured"),
                            ("uploaded", "Uploaded"),
                            ("recorded", "Recorded"),
                        ],
                        default="measured",
                        max_length=10,
                    ),
                ),
                (
                    "settings",
                    models.JSONField(help_text="The model's `Spec`; for an upload, only how to read it."),
                ),
                ("parser", models.CharField(default="standard", max_length=10)),
                ("judge", models.CharField(blank=True, max_length=100)),
                ("judge_settings", models.JSONField(null=True)),
                (
                    "published",
                    models.BooleanField(default=True, help_text="It is on its release's leaderboard."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("score", models.JSONField(null=True)),
                ("complete", models.BooleanField(default=False)),
                (
                    "marks",
                    models.BinaryField(help_text="A byte for each entry, by position: see `results.RIGHT`."),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        help_text="The latest.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="viver.job",
                    ),
                ),
                (
                    "release",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="benchmark.release",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("reasoning", models.TextField()),
                ("finish_reason", models.CharField(max_length=30)),
                ("refusal", models.TextField()),
                ("input_tokens", models.PositiveIntegerField(null=True)),
                ("output_tokens", models.PositiveIntegerField(null=True)),
                ("seconds", models.FloatField()),
                ("note", models.TextField()),
                ("verdict", models.BooleanField(null=True)),
                ("explanation", models.TextField()),
                ("regions", models.JSONField(default=list)),
                ("problem", models.TextField()),
                (
                    "entry",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replies",
                        to="benchmark.entry",
                    ),
                ),
                (
                    "judgement",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replies",
                        to="benchmark.judgement",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replies",
                        to="benchmark.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Outcome",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("metric", models.CharField(max_length=20)),
                ("complete", models.BooleanField()),
                ("tallies", models.JSONField(help_text="A list of [task, tally].")),
                ("credits", models.BinaryField(help_text="A float for each cluster, task after task.")),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outcomes",
                        to="benchmark.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JudgeAudit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("consistent", models.BooleanField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "judgement",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="audits",
                        to="benchmark.judgement",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("judgement"), models.F("user"), name="audit_once", nulls_distinct=False
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(
                models.F("release"), models.F("position"), name="entry_position_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(models.F("release"), models.F("key"), name="entry_key_once"),
        ),
        migrations.AddConstraint(
            model_name="reply",
            constraint=models.UniqueConstraint(models.F("run"), models.F("entry"), name="reply_once"),
        ),
        migrations.AddConstraint(
            model_name="outcome",
            constraint=models.UniqueConstraint(models.F("run"), models.F("metric"), name="outcome_once"),
        ),
        RELEASES_NEVER_CHANGE,
    ]
