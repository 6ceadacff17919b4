"""The data folder, `VIVER_HOME`."""

import hashlib
import os
import re
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from viver.errors import ViverError


def trained_model_in(place: str) -> str | None:
    """If `place` is where some home keeps a trained model, the part of it that lies inside that home."""
    found = re.fullmatch(r"/(?:.*/)?(training/[\w-]{1,40}/model)/?", place, re.ASCII)
    return found[1] if found else None


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def current(cls) -> "Home":
        """The home that the environment names, created private if it is new."""
        path = Path(os.environ.get("VIVER_HOME") or user_data_path("viver")).expanduser().resolve()
        try:
            for folder in (path, path / "run", path / "logs", path / "images"):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise ViverError(f"VIVER_HOME: cannot use {path} as a folder: {error.strerror}.") from error
        return cls(path)

    @property
    def id(self) -> str:
        """Tells this home from others on the machine, a copy of it included."""
        return hashlib.sha256(os.fsencode(self.path)).hexdigest()[:12]

    @property
    def sockets(self) -> Path:
        # Outside the home, because a socket path may not exceed 107 bytes; TMPDIR can be long too.
        return Path(f"/tmp/viver-{os.geteuid()}-{self.id}")

    @property
    def database_url(self) -> str:
        embedded = f"postgres://viver@/postgres?host={self.sockets}&port=5432"
        return os.environ.get("DATABASE_URL") or embedded

    @property
    def broker_url(self) -> str:
        return os.environ.get("CELERY_BROKER_URL") or f"redis+socket://{self.sockets}/valkey.sock"

    @property
    def address(self) -> str:
        """Where people reach the site: `VIVER_URL`, or else where it was last served."""
        served = self.path / "run" / "address"
        last = served.read_text() if served.exists() else "http://127.0.0.1:8000"
        return (os.environ.get("VIVER_URL") or last).rstrip("/")

    def relocated(self, place: str) -> str:
        """Where a trained model is now, if its home has moved. Any other place stays as it is."""
        tail = trained_model_in(place)
        if tail and not Path(place).exists() and (self.path / tail).is_dir():
            return str(self.path / tail)
        return place

    def record_address(self, url: str) -> None:
        (self.path / "run" / "address").write_text(url)

    def secret_key(self) -> str:
        file = self.path / "secret-key"
        if not file.exists():
            # Linking a finished file means that racing first starts agree on one whole key.
            with tempfile.NamedTemporaryFile("w", dir=self.path) as draft, suppress(FileExistsError):
                draft.write(secrets.token_urlsafe(50))
                draft.flush()
                os.link(draft.name, file)
        return file.read_text()
