"""Adding, finding and changing registered models. Callers check that the person is an admin."""

import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, cast

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from typing_extensions import TypedDict

from inference import abilities, providers
from inference.abilities import Ability
from inference.models import Model
from inference.spec import Backend, ScoreMethod, Spec
from inference.verdicts import boxes, wording
from inference.verdicts.boxes import BoxScale
from inference.verdicts.parsing import ReplyStyle
from viver import activity_log, text
from viver.errors import Conflict, NotFound, ViverError, did_you_mean
from viver.models import User

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:+-]{0,99}")
HOW_IT_IS_REACHED = {
    "base_url",
    "api_key_env",
    "concurrency",
    "timeout",
    "max_image_bytes",
    "max_request_bytes",
}


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise ViverError(
            "A model's name has 1 to 100 letters, digits and . _ : + - and starts with a letter or a digit."
        )


def as_reached_now(name: str, spec: Spec) -> Spec:
    """Settings that a job or a run has kept, with the way in which that model is reached now.

    What decides its replies stays. So does everything, if the name has since been given to another model.
    """
    registered = Model.objects.filter(name=name).first()
    if registered is None or (registered.spec.backend, registered.spec.model) != (spec.backend, spec.model):
        return spec
    return spec.changed(**registered.spec.model_dump(include=HOW_IT_IS_REACHED))


def add(name: str, settings: Mapping[str, Any]) -> Model:
    """Register a model. `settings` are a `Spec`'s fields, and may name a `provider` that fills some in."""
    check_name(name)
    spec = Spec.of(providers.filled_in(wording.with_reply_style(settings)))
    if "box_scale" not in settings:
        spec = spec.changed(box_scale=boxes.usual_scale(spec.model))
    try:
        with transaction.atomic():
            activity_log.record("model.add", name, f"{spec.backend} {spec.model} {spec.base_url}".strip())
            return Model.objects.create(name=name, settings=spec.model_dump())
    except IntegrityError:
        raise Conflict(
            f'There is already a model called "{name}". Change it, or pick another name.'
        ) from None


def usable(by: User | None) -> QuerySet[Model]:
    """The models that this person may name: a researcher's allowed ones. `None` is the command line."""
    if by is None or by.is_admin:
        return Model.objects.all()
    if by.is_researcher:
        return by.allowed_models.all()
    return Model.objects.none()


def find(name: str, *, by: User | None = None) -> Model:
    name = text.cleaned(name[:200])
    if model := usable(by).filter(name__iexact=name).first():
        return model
    hint = did_you_mean(name, usable(by).values_list("name", flat=True))
    if by and not by.is_admin:
        raise NotFound(f'There is no model "{name}" that you may use.{hint or " Ask an admin to allow it."}')
    raise NotFound(f'There is no model "{name}".{hint or " Register it with `viver model add`."}')


def find_able(name: str, ability: Ability, *, by: User | None = None) -> Model:
    model = find(name, by=by)
    model.spec.require(ability)
    return model


def able(ability: Ability, *, by: User | None = None) -> QuerySet[Model]:
    """The models that have this ability."""
    ids = [model.pk for model in usable(by) if ability in model.spec.abilities]
    return Model.objects.filter(pk__in=ids)


def find_chat(name: str, *, by: User | None = None) -> Model:
    """A model that can verify or judge."""
    return find_able(name, "chat", by=by)


def chat_models(*, by: User | None = None) -> QuerySet[Model]:
    """The models that can verify or judge."""
    return able("chat", by=by)


@transaction.atomic
def update(model: Model, changes: Mapping[str, Any]) -> Model:
    """Change the settings that are named. Runs and jobs that have started keep the old ones."""
    current = Model.objects.select_for_update().filter(pk=model.pk).first()
    if current is None:
        raise NotFound(f'The model "{model}" has been removed.')
    before = current.spec.model_dump()
    changes = providers.filled_in(wording.with_reply_style(changes))
    current.settings = Spec.of(current.settings | changes).model_dump()
    activity_log.changed("model.set", model, before, current.settings)
    current.save(update_fields=["settings"])
    return current


def remove(model: Model) -> None:
    """Its runs and verifications stay, with the settings that they used."""
    activity_log.record("model.remove", model)
    model.delete()


@transaction.atomic
def allow(model: Model, researcher: User) -> None:
    """Let a researcher use the model. Allowing it again changes nothing."""
    if not researcher.is_researcher:
        raise ViverError(f"{researcher} is not a researcher. Make them one first.")
    if not model.researchers.contains(researcher):
        model.researchers.add(researcher)
        activity_log.record("model.allow", model, researcher.username)


@transaction.atomic
def disallow(model: Model, researcher: User) -> None:
    """Their jobs that call the model pause, and cannot be resumed."""
    if model.researchers.contains(researcher):
        model.researchers.remove(researcher)
        activity_log.record("model.disallow", model, researcher.username)


def id_without_path(spec: Spec) -> str:
    """The model's id. Of a folder on the server, only the last part is given."""
    path = PurePath(spec.model)
    return path.name if path.is_absolute() else spec.model


class ModelJson(TypedDict):
    """A model's name, every field of its `Spec`, and the abilities that follow from those.

    A researcher gets `base_url`, `api_key_env`, `options` and `researchers` empty.
    """

    name: str
    backend: Backend
    model: str
    can: list[Ability]
    base_url: str
    api_key_env: str
    reply_style: ReplyStyle
    think: bool
    template: str
    system_prompt: str
    score: ScoreMethod
    score_samples: int
    threshold: float | None
    box_scale: BoxScale
    temperature: float | None
    max_tokens: int
    concurrency: int | None
    timeout: float
    max_side: int | None
    max_image_bytes: int | None
    max_request_bytes: int | None
    input_price: float | None
    output_price: float | None
    options: dict[str, Any]
    abilities: list[Ability]
    researchers: list[str]  # who may use it, beside admins


def describe(model: Model, viewer: User | None = None) -> ModelJson:
    """For a list of models, prefetch their `researchers`."""
    spec = model.spec
    described = {"name": model.name, **spec.model_dump(), "abilities": abilities.in_order(spec.abilities)}
    if viewer is None or viewer.is_admin:
        described["researchers"] = [user.username for user in model.researchers.all() if user.is_researcher]
    else:
        described["model"] = id_without_path(spec)
        described |= {"base_url": "", "api_key_env": "", "options": {}, "researchers": []}
    return cast(ModelJson, described)
