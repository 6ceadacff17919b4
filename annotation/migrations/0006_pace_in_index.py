from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0005_batches"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="assignment",
            name="assignment_by_member",
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                models.F("member"),
                models.F("stage"),
                models.F("state"),
                models.F("decided_at"),
                include=("seconds",),
                name="assignment_by_member",
            ),
        ),
    ]
