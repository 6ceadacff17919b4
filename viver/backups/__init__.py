"""A backup is one zip: `manifest.json`, each table's rows under `tables/`, the store under `files/`, and
trained models under `home/`.

The rows are Postgres's COPY text, and the manifest names the migrations that shaped them. A backup holds
no SQL, so it needs no `pg_dump` of the right version, and restoring one runs nothing from it.
"""

from typing import Literal

from pydantic import BaseModel

MANIFEST = "manifest.json"
_SHORT_LIVED = {"django_session", "viver_guess", "viver_keptreply", "viver_worker"}
_FILLED_BY_MIGRATING = {"django_migrations", "django_content_type", "auth_permission"}
LEFT_OUT = _SHORT_LIVED | _FILLED_BY_MIGRATING  # the tables that a backup does not hold


class Manifest(BaseModel):
    format: Literal[1] = 1
    viver: str
    created_at: str
    migrations: list[tuple[str, str]]
    tables: dict[str, list[str]]  # the columns of each
