"""Settings as TOML."""

import io
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from viver.errors import ViverError

MAX_BYTES = 2**20


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    with path.open("rb") as file:
        return decoded(file.read(limit + 1), path.name, limit)


def decoded(data: bytes, name: str, limit: int = MAX_BYTES) -> str:
    if len(data) > limit:
        raise ViverError(f"{name} is larger than {limit // 2**20} MB.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise ViverError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None


def loads(written: str, what: str) -> dict[str, Any]:
    try:
        return tomllib.loads(written)
    except (ValueError, RecursionError) as error:
        raise ViverError(f"{what} is not valid TOML: {error}") from None


def dumps(settings: Mapping[str, Any]) -> str:
    """TOML has no null, so a setting that is None is left out."""
    return tomli_w.dumps(_without_none(settings)).strip()


def _without_none(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: _without_none(given) if isinstance(given, dict) else given
        for name, given in settings.items()
        if given is not None
    }
