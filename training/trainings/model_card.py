"""A trained model's card."""

import json

import yaml

from inference.verdicts import prompts, wording
from training.config import Config
from training.models import Training
from training.trainings import held_out_scores
from viver import __version__, toml

THINKING = f'End each question with: "{prompts.THINK_FIRST}" It thinks, and then gives a JSON verdict.'


def caveats(training: Training) -> list[str]:
    """What anyone who reads its scores must know."""
    config = training.config
    overlap = (training.data or {}).get("overlap")
    said = []
    if config.warmup_steps:
        said.append(
            f"It began with {config.warmup_steps} supervised steps on random labels, to learn the format."
        )
    if config.shuffle_labels:
        said.append("It is a control: its labels were shuffled.")
    if overlap:
        said.append(f"Its data overlaps {', '.join(overlap)}, so its scores there mean little.")
    if too_long := training.facts.get("too_long"):
        said.append(f"Samples longer than max_prompt_tokens were left out: {too_long:,}.")
    return said


def _score_table(training: Training) -> str:
    lines = ["| Step | Accuracy | Balanced | AUC | Unparsed |", "|---|---|---|---|---|"]
    for test in training.curve("test"):
        cells = [str(test["step"])]
        for name in "accuracy", "balanced", "auc", "unparsed":
            cells.append("–" if test.get(name) is None else f"{test[name]:.3f}")
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _own_tasks(training: Training) -> list[str]:
    """The section that defines the tasks that are not the paper's, if there are any."""
    definitions = training.data.get("own_tasks")
    if not definitions:
        return []
    return [
        "## Tasks\n\nThese tasks are the lab's own. Ask each with its `question`:",
        f"```json\n{json.dumps(definitions, indent=2, ensure_ascii=False)}\n```",
    ]


def _how_to_ask(config: Config) -> str:
    if config.reply_style == "yes-no":
        return f"Ask it as in: {wording.plainly('a red cube', images=1)} It answers in one word."
    return THINKING if config.thinks else "It gives a JSON verdict or a checklist, without thinking first."


def write(training: Training) -> str:
    config = training.config
    data = training.data
    head = {"library_name": "transformers", "pipeline_tag": "image-text-to-text", "tags": ["viver", "dapo"]}
    base = {} if config.base.startswith("/") else {"base_model": config.base}
    sources = (f"- `{name}`: `{sha256}`" for name, sha256 in data["releases"].items())
    settings = toml.dumps(config.model_dump(exclude={"base", "ray", "shared_folder"}))
    parts = [
        f"---\n{yaml.safe_dump(head | base)}---",
        f"# {config.name}",
        f"A visual verifier, trained with DAPO by Viver {__version__}. The base model's licence applies.",
        *caveats(training),
        _how_to_ask(config),
        f"## Data\n\n{data['train']:,} samples, with the hash `{data['sha256']}`, from these releases:",
        "\n".join(sources),
        *_own_tasks(training),
        f"## Scores on {data['held_out']:,} held-out samples",
        _score_table(training),
        *held_out_scores.warnings(training.curve("test")),
        f"## Settings\n\n```toml\n{settings}\n```\n",
    ]
    return "\n\n".join(parts)
