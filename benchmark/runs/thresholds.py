"""A threshold is fitted on one release and applied to another. On its own samples it would flatter."""

from django.db.models import Exists, OuterRef, QuerySet

from benchmark import releases
from benchmark.models import Release, Run
from benchmark.runs import reading
from benchmark.scoring import judge
from inference.spec import Spec
from viver.errors import ViverError
from viver.models import User
from viver.text import counted

# Scores mean the same whatever these are.
_UNRELATED = ("threshold", "base_url", "max_tokens", "box_scale")


def fitted(source: Run, release: Release, spec: Spec | None) -> float:
    """The source's best threshold, for a run on `release`. `spec` is None if that run was uploaded."""
    threshold = source.best_threshold
    if threshold is None:
        raise ViverError(
            f"Run {source.pk} gives no threshold: it needs differing scores, on both true and false samples."
        )
    if not source.complete:
        raise ViverError(f"Run {source.pk} is incomplete. Complete it before fitting a threshold to it.")
    here = release.entries.filter(images=OuterRef("images"), question=OuterRef("question"))
    if shared := source.entries.filter(Exists(here)).count():
        raise ViverError(
            f"Run {source.pk} has {counted(shared, 'sample')} of {release}, which its threshold would "
            "flatter. Fit it on a release with other samples."
        )
    if spec and source.origin == Run.Origin.MEASURED and (name := _first_difference(source.spec, spec)):
        raise ViverError(
            f'Run {source.pk} has another setting of "{name}", so its scores mean something else. '
            "Fit the threshold with the same model and wording."
        )
    return threshold


def _first_difference(a: Spec, b: Spec) -> str:
    compared = [name for name in Spec.model_fields if name not in (*judge.OUTSIDE_IDENTITY, *_UNRELATED)]
    return next((name for name in compared if getattr(a, name) != getattr(b, name)), "")


def sources(release: Release, by: User) -> QuerySet[Run]:
    """The runs that a form offers: those on the person's other releases that have a threshold."""
    others = releases.managed_by(by).exclude(pk=release.pk)
    return reading.listed().filter(release__in=others, complete=True, score__graded__best_threshold__gte=0)
