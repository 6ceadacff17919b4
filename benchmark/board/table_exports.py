"""A table as CSV, Markdown or LaTeX. Names come from users, and stay text in each."""

import csv
import io
import re
from collections.abc import Callable
from typing import NamedTuple

from benchmark.board.table import Row, Table
from viver.errors import ViverError
from viver.figures import Basis

COUNTS = tuple(Basis("sample", 0).columns())
CSV_BEFORE_TASKS = ("rank", "tied", "model", "notes")
CSV_AFTER_TASKS = ("overall", "low", "high", "source", *COUNTS)
LATEX_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def header(table: Table) -> list[str]:
    tasks = [task.column for task in table.tasks]
    return ["Rank", "Model", *tasks, "Overall", "95% interval", *(extra.heading for extra in table.extras)]


def cells(table: Table, row: Row, escape: Callable[[str], str] = str) -> list[str]:
    caption = escape(" ".join(row.caption.split()))
    by_task = [number(row.cells.get(task.slug)) for task in table.tasks]
    interval = f"{number(row.ci95[0])} to {number(row.ci95[1])}" if row.ci95 else ""
    extras = [extra.shown(row) for extra in table.extras]
    return [row.place, caption, *by_task, number(row.overall), interval, *extras]


def _columns_with_a_best(table: Table) -> list[bool]:
    """For each column of `header`."""
    return [
        False,
        False,
        *(True for _ in table.tasks),
        True,
        False,
        *(extra.has_best for extra in table.extras),
    ]


def _mark_best(table: Table, lines: list[list[str]], bold: str) -> None:
    """Put each column's best figure in the format `bold`. Figures that print alike share that."""
    rivals = table.rivals
    competing = [line for row, line in zip(table.rows, lines, strict=True) if row in rivals]
    for column, has_best in enumerate(_columns_with_a_best(table)):
        best = max((line[column] for line in competing), default="")
        if has_best and best:
            for line in competing:
                if line[column] == best:
                    line[column] = bold.format(best)


def _for_paper(table: Table, escape: Callable[[str], str], bold: str) -> tuple[list[str], list[list[str]]]:
    """The headings and the rows, without any column that is empty."""
    headings = [escape(" ".join(heading.split())) for heading in header(table)]
    lines = [cells(table, row, escape) for row in table.rows]
    _mark_best(table, lines, bold)
    kept = [column for column in range(len(headings)) if not lines or any(line[column] for line in lines)]
    return [headings[column] for column in kept], [[line[column] for column in kept] for line in lines]


def as_csv(table: Table) -> str:
    """Programs read this one, so a task keeps its column even if that is empty."""

    def inert(words: str) -> str:
        """An apostrophe keeps a spreadsheet from running the text as a formula."""
        return f"'{words}" if words.lstrip().startswith(("=", "+", "-", "@")) else words

    def exact(value: float | None) -> str:
        return "" if value is None else str(round(value, 6))

    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    source = f"{table.metric.label}: {table.title}"
    slugs = [task.slug for task in table.tasks]
    extras = [extra for extra in table.extras if extra.key not in slugs]
    headings = [
        f"task:{slug}" if slug in CSV_BEFORE_TASKS + CSV_AFTER_TASKS else inert(slug) for slug in slugs
    ]
    writer.writerow([*CSV_BEFORE_TASKS, *headings, *CSV_AFTER_TASKS, *(extra.key for extra in extras)])
    for row in table.rows:
        low, high = row.ci95 or (None, None)
        by_task = [exact(row.cells.get(slug)) for slug in slugs]
        names = [inert(row.name), inert(", ".join(row.notes))]
        overall = [exact(row.overall), exact(low), exact(high)]
        counts = row.basis.columns().values() if row.basis else ["" for _ in COUNTS]
        more = [exact(extra.of(row)) for extra in extras]
        writer.writerow([row.rank, str(row.tied).lower(), *names, *by_task, *overall, source, *counts, *more])
    return buffer.getvalue()


def as_markdown(table: Table) -> str:
    def escape(words: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$!#@:]", r"\\\g<0>", words)

    headings, rows = _for_paper(table, escape, "**{}**")
    rule = [":--" if column == headings.index("Model") else "--:" for column in range(len(headings))]
    lines = [headings, rule, *rows]
    body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"{table.metric.label}: {escape(table.title)}\n\n{body}"


def as_latex(table: Table) -> str:
    def escape(words: str) -> str:
        return words.translate(str.maketrans(LATEX_ESCAPES))

    headings, rows = _for_paper(table, escape, r"\textbf{{{}}}")

    def lines(*, models: bool) -> list[str]:
        chosen = (line for row, line in zip(table.rows, rows, strict=True) if (row.kind == "model") == models)
        return [" & ".join(line) + r" \\" for line in chosen]

    alignments = "".join("l" if column == headings.index("Model") else "r" for column in range(len(headings)))
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table*}",
            rf"\caption{{{table.metric.label}: {escape(table.title)}}}",
            r"\resizebox{\linewidth}{!}{%",
            rf"\begin{{tabular}}{{{alignments}}}",
            r"\toprule",
            " & ".join(headings) + r" \\",
            r"\midrule",
            *lines(models=True),
            r"\midrule",
            *lines(models=False),
            r"\bottomrule",
            r"\end{tabular}}",
            "\\end{table*}\n",
        ]
    )


class Format(NamedTuple):
    label: str
    extension: str
    media_type: str
    write: Callable[[Table], str]


FORMATS = {
    "csv": Format("CSV", "csv", "text/csv", as_csv),
    "markdown": Format("Markdown", "md", "text/markdown", as_markdown),
    "latex": Format("LaTeX", "tex", "application/x-tex", as_latex),
}


def find(name: str) -> Format:
    if name not in FORMATS:
        raise ViverError(f"The formats are: {', '.join(FORMATS)}.")
    return FORMATS[name]
