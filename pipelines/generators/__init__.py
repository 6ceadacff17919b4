"""Generators make pairs whose answers are right by construction. docs/generators.md shows how to add one."""

from pipelines.generators.interface import Generator, Half, Order, Pair, Redraw, Source
from pipelines.generators.registry import find, names

__all__ = ["Generator", "Half", "Order", "Pair", "Redraw", "Source", "find", "names"]
