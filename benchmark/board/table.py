"""A table of scores by task, whether measured here or reported by the paper."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from annotation.tasks import TASKS, Task
from benchmark.board import categories
from benchmark.scoring.metrics import Metric
from viver.errors import ViverError
from viver.figures import Basis, BasisJson


class TableRowJson(TypedDict):
    name: str
    kind: Literal["model", "human", "chance"]
    run: int | None
    rank: int | None
    tied: bool
    overall: float | None
    ci95: tuple[float, float] | None
    notes: list[str]
    tasks: dict[str, float]
    basis: BasisJson | None  # of a run, over all its tasks
    auc: float | None
    cost: float | None
    sd: float | None  # of its repeats' overall scores
    majority: float | None  # the overall score of their majority vote


class TableJson(TypedDict):
    title: str
    metric: str
    rows: list[TableRowJson]


@dataclass
class Row:
    name: str
    kind: Literal["model", "human", "chance"]
    cells: dict[str, float]
    overall: float | None
    ci95: tuple[float, float] | None = None
    rank: int | None = None
    tied: bool = False  # shares its rank with another run
    notes: list[str] = field(default_factory=list)
    run: int | None = None
    basis: Basis | None = None
    auc: float | None = None
    cost: float | None = None
    sd: float | None = None
    majority: float | None = None

    @property
    def is_unranked(self) -> bool:
        """Whether it is a run that is incomplete, or has no score."""
        return self.run is not None and self.rank is None

    @property
    def place(self) -> str:
        if self.rank is None:
            return ""
        return f"{self.rank}=" if self.tied else str(self.rank)

    @property
    def caption(self) -> str:
        return f"{self.name} ({', '.join(self.notes)})" if self.notes else self.name

    def mean_over(self, tasks: Sequence[Task]) -> float | None:
        values = [self.cells[task.slug] for task in tasks if task.slug in self.cells]
        return sum(values) / len(values) if values else None

    def describe(self) -> TableRowJson:
        return {
            "name": self.name,
            "kind": self.kind,
            "run": self.run,
            "rank": self.rank,
            "tied": self.tied,
            "overall": self.overall,
            "ci95": self.ci95,
            "notes": self.notes,
            "tasks": self.cells,
            "basis": self.basis.as_json() if self.basis else None,
            "auc": self.auc,
            "cost": self.cost,
            "sd": self.sd,
            "majority": self.majority,
        }


class Extra(NamedTuple):
    """A column for a figure that only some runs have."""

    key: str
    heading: str
    of: Callable[[Row], float | None]
    has_best: bool = True  # whether the highest is marked

    def shown(self, row: Row) -> str:
        value = self.of(row)
        if value is None:
            return ""
        return f"{value:.2f}" if self.key == "cost" and value >= 1 else f"{value:.3f}"


EXTRAS = (
    Extra("sd", "SD of repeats", lambda row: row.sd, has_best=False),
    Extra("majority", "Majority vote", lambda row: row.majority),
    Extra("auc", "AUC", lambda row: row.auc),
    Extra("cost", "Cost ($)", lambda row: row.cost, has_best=False),
)


@dataclass
class Table:
    title: str
    metric: Metric
    tasks: list[Task]
    rows: list[Row]
    by: str = ""  # the meta field whose values stand in the place of `tasks`, if any

    @property
    def extras(self) -> list["Extra"]:
        """The further columns that some row has a figure for."""
        return [extra for extra in EXTRAS if any(extra.of(row) is not None for row in self.rows)]

    @property
    def categories(self) -> list[tuple[str, list[Task]]]:
        return [(tasks[0].category, tasks) for tasks in categories.grouped(self.tasks).values()]

    @property
    def has_models(self) -> bool:
        return any(row.kind == "model" for row in self.rows)

    @property
    def has_human(self) -> bool:
        return any(row.kind == "human" for row in self.rows)

    @property
    def has_intervals(self) -> bool:
        return any(row.ci95 for row in self.rows)

    @property
    def rivals(self) -> list[Row]:
        """The complete runs, if there are several. Only they compete for the best of a column."""
        rivals = [row for row in self.rows if row.kind == "model" and not row.is_unranked]
        return rivals if len(rivals) > 1 else []

    @property
    def best(self) -> dict[str, float]:
        """The highest score in each task's column."""
        best: dict[str, float] = {}
        for row in self.rivals:
            for task, value in row.cells.items():
                best[task] = max(value, best.get(task, value))
        return best

    def can_sort(self, by: str) -> bool:
        return by.removeprefix("-") in ("name", "overall", *TASKS, *(task.slug for task in self.tasks))

    def sort(self, by: str) -> None:
        """Best first by "overall" or a task, or alphabetically by "name". A leading "-" reverses it.

        The human and chance rows stay at the foot.
        """
        column = by.removeprefix("-")
        reverse = by.startswith("-")
        if not self.can_sort(by):
            raise ViverError('Sort by "overall", "name" or a task.')

        def order(row: Row) -> tuple[bool, bool, float]:
            """Unranked runs come last, and among the others those with no score in the column."""
            value = row.overall if column == "overall" else row.cells.get(column)
            if value is None:
                return row.is_unranked, True, 0
            return row.is_unranked, False, value if reverse else -value

        models = [row for row in self.rows if row.kind == "model"]
        if column == "name":
            models.sort(key=lambda row: row.name.casefold(), reverse=reverse)
        else:
            models.sort(key=order)
        self.rows = models + [row for row in self.rows if row.kind != "model"]

    def describe(self) -> TableJson:
        return {
            "title": self.title,
            "metric": self.metric.slug,
            "rows": [row.describe() for row in self.rows],
        }
