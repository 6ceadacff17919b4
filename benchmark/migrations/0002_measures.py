import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("benchmark", "0001_initial"),
        ("viver", "0003_image_fingerprint"),
    ]

    operations = [
        migrations.CreateModel(
            name="Measures",
            fields=[
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="viver.image",
                    ),
                ),
                (
                    "numbers",
                    django.contrib.postgres.fields.ArrayField(base_field=models.FloatField(), size=None),
                ),
                ("thumbnail", models.BinaryField()),
            ],
        ),
    ]
