"""How scores and samples are shown."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from annotation.samples import meta
from benchmark.board.table import Row, Table
from viver.templatetags.display import score

register = template.Library()


@register.filter
def item(mapping: Mapping[str, Any], key: str) -> Any:
    return mapping.get(key)


@register.filter
def pairs(mapping: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """For a mapping whose keys are users' words. A template's `.items` would find a key called "items"."""
    return list(mapping.items())


@register.filter
def meta_text(value: Any) -> str:
    return meta.as_text(value)


@register.filter
def interval(ends: Sequence[float] | None) -> str:
    if not ends:
        return "–"
    return f"{ends[0]:.3f} to {ends[1]:.3f}".replace("-", "−")


@register.filter
def signed(value: float) -> str:
    return f"{value:+.3f}".replace("-", "−")


@register.filter
def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


class Line(NamedTuple):
    row: Row
    link: str  # to the replies behind the row, if the viewer may see them
    extras: list[str]
    cells: str


@register.filter
def lines(table: Table, linked: bool) -> Iterator[Line]:
    """The table's rows with their task cells as HTML. A template renders so many cells too slowly."""
    best = table.best
    extras = table.extras
    narrowed_by = "where" if table.by else "task"
    for row in table.rows:
        link = ""
        if linked and row.run:
            link = f"{reverse('run-replies', args=[row.run])}?only={table.metric.replies}"
        cell_link = f"{link}&{narrowed_by}=" if link else ""
        cells = (_cell(row, task.slug, best.get(task.slug), cell_link) for task in table.tasks)
        yield Line(row, link, [extra.shown(row) for extra in extras], mark_safe("".join(cells)))


def _cell(row: Row, task: str, best: float | None, link: str) -> SafeString:
    value = row.cells.get(task)
    if value is None:
        return SafeString('<td class="cell absent">–</td>')
    shown = format_html('<a href="{}{}">{}</a>', link, quote(task), score(value)) if link else score(value)
    heat = max(0, round((value - 0.5) * 10))  # the shade of the cell: 0 at a score of 0.5, and 5 at 1
    is_best = row.kind == "model" and value == best
    return format_html('<td class="cell heat-{}{}">{}</td>', heat, " best" if is_best else "", shown)


@register.filter
def corners(box: Sequence[float]) -> str:
    """A region as the points of an SVG polygon."""
    x1, y1, x2, y2 = box
    return f"{x1},{y1} {x2},{y1} {x2},{y2} {x1},{y2}"


@register.filter
def along(value: float) -> str:
    """A score as a place on an SVG axis."""
    return f"{value:.1%}"


@register.filter
def across(value: float) -> str:
    """A score's place in a square from 0 to 100."""
    return f"{100 * value:.1f}"


@register.filter
def upwards(value: float) -> str:
    return across(1 - value)


@register.filter
def dot_size(count: int, total: int) -> str:
    """A radius that grows with the share of the samples, and never vanishes."""
    return f"{1.2 + 5 * (count / total) ** 0.5:.1f}"
