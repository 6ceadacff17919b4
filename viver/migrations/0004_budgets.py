from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("viver", "0003_image_fingerprint"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="budget",
            field=models.FloatField(help_text="It pauses once it has spent this.", null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="spent",
            field=models.FloatField(default=0, help_text="Dollars, for the kinds that count them."),
        ),
    ]
