"""`viver model`: registering, changing and trying models."""

import json
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from inference.cli.verify import report, run_once
from inference.providers import PROVIDERS
from viver.console import Result, action, background_option, number_or_none, table

Command = Callable[..., None]


def _parse_options(
    context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, Any]:
    options = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not name or not equals:
            raise click.BadParameter("Write NAME=VALUE, as in reasoning_effort=low.")
        try:
            options[name] = json.loads(value)
        except (ValueError, RecursionError):
            if value.startswith(("{", "[")):
                raise click.BadParameter(f"The value of {name} is not valid JSON.") from None
            options[name] = value
    return options


def _parse_abilities(context: click.Context, parameter: click.Parameter, lists: tuple[str, ...]) -> list[str]:
    words = " ".join(lists).lower().replace(",", " ").split()
    return [word for word in words if word != "auto"]


def _count_or_none(word: str) -> int | None:
    return None if word.lower() == "none" else int(word)


def _setting_flags(*, required: bool) -> Callable[[Command], Command]:
    optional_number: dict[str, Any] = {"type": number_or_none, "metavar": "NUMBER|none"}
    optional_count: dict[str, Any] = {"type": _count_or_none, "metavar": "INTEGER|none"}
    options = (
        click.option(
            "--provider",
            type=click.Choice(list(PROVIDERS), case_sensitive=False),
            help="Fills in the back end, address, key variable and limits. Other options override it.",
        ),
        click.option("--backend", type=click.Choice(["openai", "transformers", "vllm", "diffusers"])),
        click.option(
            "--model", metavar="ID", required=required, help="The server's name for it, a Hub id or a folder."
        ),
        click.option(
            "--can",
            metavar="ABILITY,...",
            multiple=True,
            callback=_parse_abilities,
            help="Out of chat, generate, edit, inpaint and segment. Default: auto, by back end and id.",
        ),
        click.option("--base-url", metavar="URL", help="The server, usually ending in /v1. Default: OpenAI."),
        click.option("--api-key-env", metavar="VAR", help="The environment variable that holds the key."),
        click.option("--concurrency", type=int, help="Requests in flight, or a local model's batch size."),
        click.option("--reply-style", type=click.Choice(["json", "yes-no"]), help="Default: json."),
        click.option("--think/--no-think", help="Tell it to reason inside think tags first."),
        click.option("--template", metavar="FILE|plain|none", help="Other words to ask about samples in."),
        click.option("--system-prompt", metavar="FILE|none", help="Sent before each such question."),
        click.option(
            "--score",
            type=click.Choice(["logprobs", "samples", "checklist", "none"]),
            help="How a verdict gets a score from 0 to 1. Default: none.",
        ),
        click.option("--score-samples", type=int, help="Replies for a score from samples. Default: 5."),
        click.option("--threshold", **optional_number, help="A score from here up means true."),
        click.option(
            "--box-scale",
            type=click.Choice(["pixels", "0-1000", "0-1", "0-1000-yx"]),
            help="The units and order of its boxes. By default, those of its family.",
        ),
        click.option("--temperature", **optional_number, help="Default: 0. none leaves it to the model."),
        click.option("--max-tokens", type=int, help="The longest reply, reasoning included. Default: 4096."),
        click.option("--timeout", type=float, help="Seconds for a server's whole reply. Default: 300."),
        click.option("--max-side", **optional_count, help="Pixels on an image's longer side."),
        click.option("--max-image-bytes", **optional_count, help="The largest image file that it takes."),
        click.option("--max-request-bytes", **optional_count, help="The most for all images of a request."),
        click.option("--input-price", **optional_number, help="Dollars a million input tokens."),
        click.option("--output-price", **optional_number, help="Dollars a million output tokens."),
        click.option(
            "--option",
            "options",
            metavar="NAME=VALUE",
            multiple=True,
            callback=_parse_options,
            help="One more request field, or an option of a local engine. The value null removes it.",
        ),
    )

    def decorate(function: Command) -> Command:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _typed_settings(settings: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """The settings that were typed, with any `--option` laid over `options`."""
    from inference.verdicts import wording

    source = click.get_current_context().get_parameter_source
    given = {name: value for name, value in settings.items() if source(name) == ParameterSource.COMMANDLINE}
    if "options" in given:
        merged = options | given["options"]
        given["options"] = {name: value for name, value in merged.items() if value is not None}
    from_files = wording.from_options(given.pop("template", None), given.pop("system_prompt", None))
    return from_files | given


@click.group()
def model() -> None:
    """Register the models that verify, judge, paint and segment."""


@model.command()
@click.argument("name")
@_setting_flags(required=True)
@action()
def add(name: str, **settings: Any) -> Result:
    """Register an endpoint or a checkpoint under a name."""
    if not settings["backend"] and not settings["provider"]:
        raise click.UsageError("Give --provider or --backend.")
    from inference import registry

    added = registry.add(name, _typed_settings(settings, {}))
    return Result(registry.describe(added), f"Registered {added}. Try it with `viver model check {added}`.")


@model.command("list")
@action()
def list_models() -> Result:
    """List the registered models."""
    from inference import registry
    from inference.models import Model

    models = [registry.describe(model) for model in Model.objects.prefetch_related("researchers")]
    rows = [
        [each["name"], each["backend"], each["model"], each["reply_style"], each["base_url"]]
        for each in models
    ]
    return Result({"models": models}, table(["Name", "Back end", "Model", "Replies", "Server"], rows))


@model.command()
@click.argument("name")
@action()
def show(name: str) -> Result:
    """Show a model's settings."""
    from inference import registry

    described = registry.describe(registry.find(name))
    rows = ([key, value if isinstance(value, str) else json.dumps(value)] for key, value in described.items())
    return Result(described, table(["Setting", "Value"], rows))


@model.command("set")
@click.argument("name")
@_setting_flags(required=False)
@action()
def set_model(name: str, **settings: Any) -> Result:
    """Change settings. Runs that have started keep the old ones."""
    from inference import registry

    found = registry.find(name)
    changes = _typed_settings(settings, found.spec.options)
    if not changes:
        raise click.UsageError("Name a setting to change.")
    return Result(registry.describe(registry.update(found, changes)), f"Saved {found}.")


@model.command()
@click.argument("name")
@action()
def remove(name: str) -> Result:
    """Remove a model from the registry."""
    from inference import registry

    found = registry.find(name)
    registry.remove(found)
    return Result({"removed": found.name}, f"Removed {found}.")


@model.command()
@click.argument("name")
@click.argument("person")
@action()
def allow(name: str, person: str) -> Result:
    """Let a researcher use a model."""
    from inference import registry
    from inference.calling import costs
    from viver import accounts

    found = registry.find(name)
    researcher = accounts.find_user(person)
    registry.allow(found, researcher)
    words = f"{researcher} may use {found}."
    if researcher.spending_cap is not None and costs.assumed(found.spec) is None:
        words += (
            " Under their spending cap it needs prices: "
            f"`viver model set {found} --input-price X --output-price Y`."
        )
    return Result(registry.describe(found), words)


@model.command()
@click.argument("name")
@click.argument("person")
@action()
def disallow(name: str, person: str) -> Result:
    """Stop a researcher from using a model. Their jobs that call it pause."""
    from inference import registry
    from viver import accounts

    found = registry.find(name)
    researcher = accounts.find_user(person)
    registry.disallow(found, researcher)
    return Result(registry.describe(found), f"{researcher} may not use {found}.")


@model.command()
@click.argument("name")
@background_option
@action()
def check(name: str, background: bool) -> Result:
    """Try a model on a test picture. Fails unless it gives a verdict, a picture or a mask.

    A few short requests then show what its server does with several images, sampling and the reply limit.
    """
    from inference import model_checks, registry

    found = registry.find(name)
    result = run_once(model_checks.start(found, background=background), background=background)
    if background:
        return result
    if not found.spec.can_chat:
        return Result(result.data, f"{found} works.")
    words = f"Prompt: {model_checks.PROMPT} (It is true.)\n{report(result.data, with_reply=True)}"
    for finding in result.data.get("findings", []):
        words += f"\n{finding['subject']} ({finding['state']}): {finding['message']}"
    return Result(result.data, words, result.data["problem"])
