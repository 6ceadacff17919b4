"""A verifier's scores that were made elsewhere, from a file of `id` and `score`."""

from annotation.samples import bulk_import
from benchmark.models import RankedImage, Ranking
from benchmark.scoring import reply_file
from benchmark.scoring.reply_file import Line
from inference.verdicts import parsing
from viver.figures import Gap


def store(ranking: Ranking, lines: list[Line]) -> None:
    """They replace the earlier ones. An image that the file lacks counts as failed."""
    keys = set(ranking.dataset.samples.values_list("key", flat=True))
    by_key: dict[str | None, Line] = {}
    problems = []
    for line in lines:
        if line.id is None:
            problems.append(f'{line.where}: it has no "id".')
        elif line.id not in keys:
            problems.append(f'{line.where}: there is no sample "{line.id}". The ids look like "{min(keys)}".')
        elif by_key.setdefault(line.id, line) is not line:
            problems.append(f'{line.where}: an earlier row has the id "{line.id}" too. Remove one.')
    reply_file.refuse(problems, f"cannot be matched to {ranking.dataset.slug}")
    rows = list(ranking.images.select_related("sample").only("ranking", "sample__key"))
    for row in rows:
        _fill_in(row, by_key.get(row.sample.key))
    RankedImage.objects.bulk_update(rows, ["score", "gap", "explanation"], batch_size=bulk_import.CHUNK)


def _fill_in(row: RankedImage, line: Line | None) -> None:
    row.score = None
    row.explanation = ""
    row.gap = Gap.FAILED
    if line is None or line.output is None:
        return
    verdict = parsing.parse(line.output, style="yes-no")
    known = [score for score in (line.said.score, verdict.score, verdict.answer) if score is not None]
    row.score = float(known[0]) if known else None
    row.explanation = verdict.explanation
    row.gap = "" if known else line.said.gap
