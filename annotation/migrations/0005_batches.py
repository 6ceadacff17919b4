import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0004_quality_control"),
        ("viver", "0004_budgets"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="sample",
            name="audit_place",
            field=models.PositiveIntegerField(help_text="Its turn in its batch's audit.", null=True),
        ),
        migrations.CreateModel(
            name="Batch",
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
                            ("open", "Open"),
                            ("auditing", "Auditing"),
                            ("passed", "Passed"),
                            ("unaudited", "Unaudited"),
                            ("rejected", "Rejected"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                (
                    "threshold",
                    models.FloatField(help_text="It passes if its error rate is below this.", null=True),
                ),
                ("confidence", models.FloatField(null=True)),
                (
                    "outcome",
                    models.JSONField(help_text="The audit's figures when it was decided.", null=True),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batches",
                        to="annotation.dataset",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="viver.job",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.AddField(
            model_name="sample",
            name="batch",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="samples",
                to="annotation.batch",
            ),
        ),
        migrations.AddIndex(
            model_name="sample",
            index=models.Index(
                models.F("batch"),
                models.F("audit_place"),
                condition=models.Q(("batch__isnull", False)),
                name="sample_in_batch",
            ),
        ),
    ]
