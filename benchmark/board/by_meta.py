"""A leaderboard with a column for each value of a meta field, in place of the tasks."""

from dataclasses import replace

from annotation.tasks import Task
from benchmark.board.table import Table
from benchmark.models import Release
from benchmark.runs import slices
from benchmark.scoring import metrics, statistics


def sliced(table: Table, release: Release, field: str) -> Table:
    """Each cell is a mean over the table's tasks, as `overall` is. Blind votes are not split by meta."""
    values = slices.values_by_position(release, field)
    tasks = {task.slug for task in table.tasks}
    runs = release.runs.in_bulk([row.run for row in table.rows if row.run])
    columns = {value: _column(field, value) for value in slices.in_order(set(values.values()))}
    rows = []
    for row in table.rows:
        cells = {}
        if row.run and row.overall is not None:
            for value, marks in slices.marks_by_value(runs[row.run], values).items():
                measured = table.metric.measure(
                    metrics.clusters(mark for mark in marks if mark.task in tasks)
                )
                if measured:
                    tallies = [task.tally for task in measured.values()]
                    cells[columns[value].slug] = statistics.estimate(tallies).value
        rows.append(replace(row, cells=cells))
    return Table(table.title, table.metric, list(columns.values()), rows, by=field)


def _column(field: str, value: str) -> Task:
    """Its slug is the filter that finds its samples."""
    return Task(f"{field}={value}", value, value, category=field, ask="", guideline="", is_built_in=False)
