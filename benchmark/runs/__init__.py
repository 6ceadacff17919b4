"""A run is one model's replies on one release. `find` and `find_to_change` check who may have one."""

from benchmark.runs.managing import delete, publish, rescore, set_threshold
from benchmark.runs.reading import RunJson, describe, find, find_to_change, listed, visible_settings
from benchmark.runs.starting import complete, evaluate

__all__ = [
    "RunJson",
    "complete",
    "delete",
    "describe",
    "evaluate",
    "find",
    "find_to_change",
    "listed",
    "publish",
    "rescore",
    "set_threshold",
    "visible_settings",
]
