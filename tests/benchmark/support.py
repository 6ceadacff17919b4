"""Releases and runs for tests."""

import io
import json

from benchmark import releases, runs
from benchmark.runs import reply_exchange
from benchmark.scoring import reply_file
from inference import registry
from tests.support.chat_server import verdict
from tests.support.teams import records
from viver.jobs.runner import Runner


def imported(pairs=4, name="v1", tasks=("object",)):
    """True samples say "A cup" and false ones "A jug". The ids are `object0t`, `object0f`..."""
    releases.from_records(name, [r for task in tasks for r in records(pairs, task=task, prefix=task)])
    return releases.find(name)


def knowing(call):
    """A chat server's script that gets every sample of `imported` right."""
    return verdict("A cup" in call.text)


def finish(run):
    Runner(run.job, foreground=True).run()
    return runs.find(run.pk)


def evaluate(release, server, name="m", judge="", **settings):
    registry.add(name, server.settings(**settings))
    return finish(runs.evaluate(release, name, judge=judge, background=False))


def file_of(rows):
    return io.BytesIO(json.dumps(rows).encode())


def rows_for(release, output):
    """A reply file's rows, as the authors write them. `output` makes a reply from an entry."""
    return [
        {
            "task": entry.kind.authors_name,
            "answer": entry.answer,
            "output": output(entry),
            "question": entry.question,
            "explanation": entry.explanation,
        }
        for entry in releases.entries(release)
    ]


def upload(release, name="uploaded", wrong=lambda entry: False, output=None):
    rows = rows_for(release, output or (lambda entry: verdict(entry.answer != wrong(entry))))
    rows = [row | {"id": entry.key} for row, entry in zip(rows, releases.entries(release), strict=True)]
    return reply_exchange.upload(release, reply_file.read(file_of(rows), "replies.json"), name=name)


def upload_scores(release, score_of, name="graded"):
    rows = [{"id": entry.key, "score": score_of(entry)} for entry in releases.entries(release)]
    return reply_exchange.upload(release, reply_file.read(file_of(rows), "scores.json"), name=name)
