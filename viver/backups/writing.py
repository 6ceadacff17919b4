"""`viver backup`. It changes nothing, so it also copies a home that an older version left."""

import re
import shutil
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from tqdm import tqdm

from viver import __version__, activity_log, storage
from viver.backups import LEFT_OUT, MANIFEST, Manifest, trained_models
from viver.backups.image_tally import ImageTally
from viver.errors import ViverError
from viver.images import stored_files
from viver.models import Image, LogEntry
from viver.storage.disk import written_whole

# Smaller copies of images are made again when needed, and the others are temporary files.
NOT_BACKED_UP = re.compile(r"(thumbnails|screens)/.*|(.*/)?(tmp|probe-)\w+")


def write(out: Path, *, with_weights: bool = True) -> dict[str, Any]:
    """A consistent copy, while people go on working."""
    if not MigrationRecorder(connection).has_table():
        raise ViverError(
            "This home has never been used, so there is nothing to back up. Is VIVER_HOME right?"
        )
    with written_whole(out) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        rows, digests = _write_tables(archive)
        # Files come after tables. An image's file is stored before its row, so every row finds its file.
        tally = ImageTally()
        files = _write_files(archive, tally)
        models = trained_models.write(archive, with_weights=with_weights)
    if LogEntry._meta.db_table in connection.introspection.table_names():
        activity_log.record("backup.write", out.name)
    made = {"file": str(out), "rows": rows, "files": files, "bytes": out.stat().st_size}
    return made | models | tally.faults(digests)


def column_names(cursor: CursorWrapper, table: str) -> list[str]:
    return [column.name for column in connection.introspection.get_table_description(cursor, table)]


@transaction.atomic
def _write_tables(archive: ZipFile) -> tuple[int, set[str]]:
    """Gives the count of rows, and the digests of the images that they refer to."""
    rows = 0
    tables = {}
    with connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        ours = set(connection.introspection.django_table_names(only_existing=True))
        for table in sorted(ours - LEFT_OUT):
            tables[table] = column_names(cursor, table)
            with (
                archive.open(f"tables/{table}", "w", force_zip64=True) as member,
                connection.wrap_database_errors,
                cursor.copy(f'COPY "{table}" TO STDOUT') as copy,
            ):
                for row in copy:
                    member.write(row)
                    rows += 1
    applied = sorted(MigrationRecorder(connection).applied_migrations())
    manifest = Manifest(
        viver=__version__, created_at=timezone.now().isoformat(), migrations=applied, tables=tables
    )
    archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return rows, set(Image.objects.values_list("pk", flat=True))


def _write_files(archive: ZipFile, tally: ImageTally) -> int:
    """A damaged image is left out, so that no backup passes it off as good."""
    written = 0
    for name in tqdm(storage.names(), unit="file", leave=False, disable=None):
        if NOT_BACKED_UP.fullmatch(name):
            continue
        try:
            stored = default_storage.open(name)
        except FileNotFoundError:  # an upload whose job has just ended
            continue
        with stored:
            digest = stored_files.digest_in(name)
            if digest and not tally.is_sound(digest, name, stored.read()):
                continue
            stored.seek(0)
            with archive.open(ZipInfo(f"files/{name}"), "w", force_zip64=True) as member:
                shutil.copyfileobj(stored, member)
        written += 1
    return written
