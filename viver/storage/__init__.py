"""Where images and uploads are kept: under the home, or in S3. Use it as Django's `default_storage`."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage

from viver.storage.disk import DurableStorage, written_whole

COPIES_KEPT_SECONDS = 24 * 3600


def names(folder: str = "") -> Iterator[str]:
    """Every stored file."""
    folders, files = default_storage.listdir(folder)
    yield from (folder + name for name in sorted(files))
    for inner in sorted(folders):
        yield from names(f"{folder}{inner}/")


def local_path(name: str) -> Path:
    """A stored file that never changes, on this machine. A copy from S3 goes a day after its last use."""
    if isinstance(default_storage, DurableStorage):
        return Path(default_storage.path(name))
    copy = Path(settings.HOME.path, "cache", name)
    if not copy.exists():
        for old in copy.parent.glob("*"):
            with suppress(FileNotFoundError):
                if old.stat().st_mtime < time.time() - COPIES_KEPT_SECONDS:
                    old.unlink()
        with default_storage.open(name) as stored, written_whole(copy) as file:
            shutil.copyfileobj(stored, file)
    copy.touch()
    return copy
