"""The images that fail, for a ranking's page."""

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from annotation.access import Access
from annotation.models import FINISHED, Stage
from benchmark.models import RankedImage, Ranking

SHOWN = 12  # of each image model
PASS_MARK = 0.5


def of_group(ranking: Ranking, group: str, *, unlabelled: bool) -> QuerySet[RankedImage]:
    """Those that people failed and, if `unlabelled`, those that only the verifier has seen and failed.

    A drawn image that waits for its label is never among them, as its viewer could not vote on it.
    """
    rows = ranking.images.filter(group=group).exclude(sample__stage=Stage.REMOVED)
    rows = rows.annotate(answer=Coalesce("sample__revision__answer", "sample__label"))
    fails = Q(answer=False, sample__stage__in=FINISHED)
    if unlabelled:
        fails |= Q(answer__isnull=True, is_drawn=False, score__lt=PASS_MARK)
    return rows.filter(fails).select_related("sample", "revision").order_by("answer", "score", "place")


def shown_to(access: Access, ranking: Ranking, group: str, *, unlabelled: bool) -> list[RankedImage]:
    """The first of them. Seeing one bars the person from voting on it."""
    rows = of_group(ranking, group, unlabelled=unlabelled)
    if not unlabelled:
        rows = rows.filter(sample__in=access.samples())
    shown = list(rows[:SHOWN])
    access.show(*(row.sample for row in shown))
    return shown
