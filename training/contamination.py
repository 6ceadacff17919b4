"""What a trained model has seen of a release. `benchmark.runs.results` finds this module by its name."""

from collections.abc import Iterator
from pathlib import PurePath

from django.db.models import Q

from benchmark import releases
from benchmark.models import Release
from training.data import gathering, overlaps
from training.models import Training


def _maker_of(place: str) -> Training | None:
    """The training whose model lies there. It goes by the folder, under whatever name that is registered."""
    trained = Training.objects.filter(data__isnull=False)
    match PurePath(place).parts:
        case (*_, "training", name, "model"):
            of_0_2 = Q(folder="", pk=int(name)) if name.isdecimal() and len(name) < 10 else Q(pk=None)
            return trained.filter(Q(folder=name) | of_0_2).first()
        case (*folder, "checkpoints", _, "actor", "huggingface"):
            return trained.filter(facts__folder=str(PurePath(*folder))).first()
    return None


def lineage(place: str) -> Iterator[Training]:
    """The training of a model, then that of its base, and so on."""
    training = _maker_of(place)
    while training:
        yield training
        earlier = _maker_of(training.config.base)
        training = earlier if earlier and earlier.pk < training.pk else None


def samples_seen(place: str, release: Release) -> int:
    """How many of the release's samples have an image that the model was trained on, or a near-duplicate."""
    seen = []
    for training in lineage(place):
        # JSON keeps no order, and of samples that are alike the last release's is taken.
        names = dict.fromkeys([*training.config.releases, *training.data["releases"]])
        sources = [releases.find(name) for name in names]
        tests = [releases.find(name) for name in training.config.test_on]
        is_study = training.study_id is not None
        train, _, _ = gathering.select(training.config, sources, tests, test_all_tasks=is_study)
        seen += overlaps.as_cases(train)
    return len(overlaps.shared_keys(overlaps.cases_of(release), seen, {})) if seen else 0
