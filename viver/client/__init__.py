"""Viver from a script or a notebook. It speaks HTTP, and imports neither Django nor Viver's apps."""

from viver.client.client import Client
from viver.client.connection import ClientError
from viver.client.results import Job, Refinement, Reply, Rows, Sample, Score, Verdict, Vote

__all__ = [
    "Client",
    "ClientError",
    "Job",
    "Refinement",
    "Reply",
    "Rows",
    "Sample",
    "Score",
    "Verdict",
    "Vote",
]
