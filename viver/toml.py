"""Settings as TOML."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from viver.errors import ViverError

MAX_BYTES = 2**20


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    if path.stat().st_size > limit:
        raise ViverError(f"{path.name} is larger than {limit // 2**20} MB.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ViverError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None


def loads(written: str, what: str) -> dict[str, Any]:
    try:
        return tomllib.loads(written)
    except (ValueError, RecursionError) as error:
        raise ViverError(f"{what} is not valid TOML: {error}") from None


def dumps(settings: Mapping[str, Any]) -> str:
    """TOML has no null, so those are left out."""
    return "\n".join(f"{name} = {value(given)}" for name, given in settings.items() if given is not None)


def value(given: Any) -> str:
    if isinstance(given, dict):
        return "{" + ", ".join(f"{value(k)} = {value(v)}" for k, v in given.items() if v is not None) + "}"
    if isinstance(given, list):
        return f"[{', '.join(map(value, given))}]"
    return json.dumps(given, ensure_ascii=False)
