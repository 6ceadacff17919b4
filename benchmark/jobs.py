"""The kinds of job that this app defines."""

from benchmark.files.jobs import Import
from benchmark.rankings.job import Rank
from benchmark.runs.evaluate_job import Evaluate
from benchmark.shortcuts.reports import Report

__all__ = ["Evaluate", "Import", "Rank", "Report"]
