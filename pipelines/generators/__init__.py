"""Generators make pairs whose answers are right by construction. See docs/guides/generators.md."""

from annotation.tasks import Task
from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, Redraw, Source
from pipelines.generators.registry import find, names, task_of

__all__ = [
    "DIFFICULTIES",
    "Generator",
    "Half",
    "Order",
    "Pair",
    "Redraw",
    "Source",
    "Task",
    "find",
    "names",
    "task_of",
]
