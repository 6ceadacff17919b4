import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("pipelines", "0001_initial"),
        ("viver", "0004_budgets"),
    ]

    operations = [
        migrations.CreateModel(
            name="Episode",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(help_text="With the job's seed, it gives the world.")),
                ("checker", models.CharField(max_length=10)),
                ("opening", models.CharField(blank=True, help_text="The image of its start.", max_length=64)),
                ("turns", models.JSONField(default=list)),
                ("ending", models.CharField(blank=True, max_length=30)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="viver.job"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("category", models.CharField(max_length=30)),
                ("number", models.PositiveIntegerField()),
                ("prompt", models.TextField()),
                ("rubric", models.JSONField()),
                (
                    "first",
                    models.JSONField(
                        help_text="The step that every strategy starts from, or a given image.", null=True
                    ),
                ),
                ("marks", models.JSONField(default=dict, help_text="The judge's, by image.")),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="viver.job"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Refinement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stored", models.JSONField(help_text="A `State`, as JSON.")),
                (
                    "job",
                    models.ForeignKey(
                        help_text="The only one that may add to it.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="viver.job",
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="refinements",
                        to="pipelines.trial",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
    ]
