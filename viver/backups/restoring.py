"""`viver restore`: build the tables as they were, fill them, and migrate them to this version."""

import shutil
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.core.exceptions import SuspiciousFileOperation
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from pydantic import ValidationError
from tqdm import tqdm

from viver import activity_log, discover, runtime
from viver.backups import LEFT_OUT, MANIFEST, Manifest, trained_models
from viver.backups.image_tally import ImageTally
from viver.backups.writing import column_names
from viver.errors import Conflict, ViverError
from viver.images import stored_files
from viver.models import Image

LARGEST_MANIFEST = 2**20
DAMAGE = (BadZipFile, DataError, EOFError, IntegrityError, KeyError, SuspiciousFileOperation, zlib.error)
SEQUENCES = """
    SELECT table_name, column_name FROM information_schema.columns
    WHERE table_schema = current_schema() AND is_identity = 'YES' AND table_name = ANY(%s)
"""


def restore(backup: Path) -> dict[str, Any]:
    """Fill an empty home. Each app's `restored` module then checks what it holds, with `check()`."""
    tally = ImageTally()
    try:
        with ZipFile(backup) as archive, transaction.atomic():
            manifest = _manifest(archive, backup)
            _require_empty()
            _build_tables(manifest)
            rows = _read_tables(archive, manifest)
            files = _read_files(archive, tally)
            trained_models.read(archive)
    except DAMAGE as error:
        raise ViverError(
            f"{backup.name} is damaged or is no backup, so nothing was restored: {error}"
        ) from error
    runtime.migrate()
    activity_log.record("backup.restore", backup.name, f"made at {manifest.created_at}")
    checked = {name: fact for module in discover("restored") for name, fact in module.check().items()}
    faults = tally.faults(Image.objects.values_list("pk", flat=True))
    return {"made_at": manifest.created_at, "rows": rows, "files": files, **checked, **faults}


def _manifest(archive: ZipFile, backup: Path) -> Manifest:
    newer = f"{backup.name} is from a newer version of Viver. Upgrade this one first."
    if MANIFEST not in archive.NameToInfo:
        raise BadZipFile("it has no manifest.")
    try:
        with archive.open(MANIFEST) as member:
            manifest = Manifest.model_validate_json(member.read(LARGEST_MANIFEST))
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("format",):
            raise ViverError(newer) from None
        raise BadZipFile("its manifest cannot be read") from None
    if set(manifest.migrations) - set(MigrationExecutor(connection).loader.graph.nodes):
        raise ViverError(newer)
    return manifest


def _require_empty() -> None:
    tables = set(connection.introspection.django_table_names(only_existing=True))
    with connection.cursor() as cursor:
        for table in tables - LEFT_OUT:
            cursor.execute(f'SELECT 1 FROM "{table}" LIMIT 1')
            if cursor.fetchone():
                raise Conflict(
                    "This home is in use, and restoring would overwrite it. "
                    "Set VIVER_HOME to a new folder, or DATABASE_URL to an empty database."
                )


def _build_tables(manifest: Manifest) -> None:
    executor = MigrationExecutor(connection)
    migrated_apps = {app for app, _ in executor.loader.applied_migrations}
    executor.migrate([(app, None) for app in migrated_apps])  # drops their tables
    latest_of_each_app = dict(sorted(manifest.migrations))
    MigrationExecutor(connection).migrate(list(latest_of_each_app.items()))


def _read_tables(archive: ZipFile, manifest: Manifest) -> int:
    rows = 0
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL DEFERRED")  # migrations make some immediate
        known = connection.introspection.table_names(cursor)
        for table, columns in manifest.tables.items():
            # This check also makes the manifest's names safe to put in a statement.
            if table not in known or set(columns) != set(column_names(cursor, table)):
                raise BadZipFile(f"its table {table!r} does not fit its migrations")
            # These triggers would refuse a frozen release its entries.
            cursor.execute(f'ALTER TABLE "{table}" DISABLE TRIGGER USER')
        for table, columns in manifest.tables.items():
            listed = ", ".join(map(connection.ops.quote_name, columns))
            with (
                archive.open(f"tables/{table}") as member,
                connection.wrap_database_errors,
                cursor.copy(f'COPY "{table}" ({listed}) FROM STDIN') as copy,
            ):
                shutil.copyfileobj(member, copy)
            rows += cursor.rowcount
            cursor.execute(f'ANALYZE "{table}"')
        connection.check_constraints()
        for table in manifest.tables:
            cursor.execute(f'ALTER TABLE "{table}" ENABLE TRIGGER USER')
        cursor.execute(SEQUENCES, [list(manifest.tables)])
        for table, column in cursor.fetchall():
            counter = f'SELECT setval(pg_get_serial_sequence(%s, %s), max("{column}")) FROM "{table}"'
            cursor.execute(counter, [table, column])
    return rows


def _read_files(archive: ZipFile, tally: ImageTally) -> int:
    """A damaged image, which a backup of an earlier version may hold, is left out."""
    members = [member for member in archive.infolist() if member.filename.startswith("files/")]
    members = [member for member in members if not member.is_dir()]
    restored = 0
    for member in tqdm(members, unit="file", leave=False, disable=None):
        name = member.filename.removeprefix("files/")
        with archive.open(member) as packed:
            digest = stored_files.digest_in(name)
            if digest and not tally.is_sound(digest, name, packed.read(stored_files.LARGEST + 1)):
                continue
            packed.seek(0)
            default_storage.save(name, File(packed))
        restored += 1
    return restored
