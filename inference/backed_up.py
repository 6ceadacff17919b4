"""The registered models whose weights lie in a folder, which a backup must hold or name."""

from pathlib import Path

from django.db import connection

from inference.models import Model


def weights() -> dict[str, str]:
    """Each one's folder, by its name. The home may be an older version's, so only two columns are read."""
    if Model._meta.db_table not in connection.introspection.table_names():
        return {}
    return {
        name: settings["model"]
        for name, settings in Model.objects.values_list("name", "settings")
        if settings["backend"] != "openai" and Path(settings["model"]).is_absolute()
    }
