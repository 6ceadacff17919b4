"""Viver's foundation: the command, embedded servers, accounts, the image store and jobs."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from viver.client import Client as Client

__version__ = "0.3.0"

APPS = ("viver", "inference", "annotation", "studio", "benchmark", "pipelines", "training")


def __getattr__(name: str) -> object:
    """`from viver import Client` loads the client only then, so that commands start quickly."""
    if name == "Client":
        return import_module("viver.client").Client
    raise AttributeError(f"module 'viver' has no attribute {name!r}")


def discover(name: str) -> list[ModuleType]:
    """Import the module called `name` from every app that has one, lowest app first."""
    return [import_module(f"{app}.{name}") for app in APPS if find_spec(f"{app}.{name}")]
