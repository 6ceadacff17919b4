"""`viver reward`: serving a verifier to a trainer, and checking that reward against people."""

import ipaddress
import json
import logging
import math
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from viver.console import Result, action, table
from viver.errors import ViverError

if TYPE_CHECKING:
    from annotation.models import Dataset
    from pipelines.rewards.items import Item
    from pipelines.rewards.protocol import Keep
    from pipelines.rewards.scorer import Scored

SECRET = re.compile(r"[\w.~-]{8,200}", re.ASCII)

log = logging.getLogger(__name__)


@click.group()
def reward() -> None:
    """Use a verifier as the reward for training an image model."""


def _check_secret(host: str, secret: str) -> None:
    if secret and not SECRET.fullmatch(secret):
        raise ViverError("A secret has 8 to 200 letters, digits and . _ ~ -, so that it fits in an address.")
    addresses = [ipaddress.ip_address(found[4][0]) for found in socket.getaddrinfo(host or "0.0.0.0", None)]
    if not secret and not all(address.is_loopback for address in addresses):
        raise ViverError(
            f"Anyone who reaches {host} could use the model. Give --secret, or set VIVER_REWARD_SECRET, and "
            "give the trainer http://HOST:PORT/SECRET."
        )


def _keeper(dataset: "Dataset", share: float, model: str) -> "Keep":
    from django.db import connection

    from pipelines.rewards import keeping

    def keep(step: int | None, scored: Sequence[tuple["Item", "Scored"]]) -> None:
        try:
            keeping.keep(dataset, share, step, scored, model=model, by=None)
        except Exception as error:  # a training of days must not stop for it
            log.warning("Nothing of this request was kept: %s", error)
        finally:
            connection.close()

    return keep


@reward.command()
@click.option("--model", "name", metavar="NAME", required=True, help="A registered model.")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any other than loopback needs a secret."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8002, show_default=True, help="0 picks a free one."
)
@click.option(
    "--secret",
    default="",
    envvar="VIVER_REWARD_SECRET",
    show_envvar=True,
    help="The address then ends in it.",
)
@click.option(
    "--on-failure", type=float, metavar="VALUE", help="The reward for no verdict. Default: an error."
)
@click.option(
    "--queue", type=click.IntRange(1), default=1024, show_default=True, help="Images that may wait."
)
@click.option(
    "--keep", type=click.FloatRange(0, 1), default=0, metavar="SHARE", help="Keep this share for people."
)
@click.option(
    "--dataset", "slug", default="", metavar="SLUG", help="Where it is kept. It is made if need be."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object once it is up.")
def serve(
    name: str,
    host: str,
    port: int,
    secret: str,
    on_failure: float | None,
    queue: int,
    keep: float,
    slug: str,
    as_json: bool,
) -> None:
    """Answer a trainer's GET /health and POST /compute until stopped. It needs no `viver serve`."""
    from viver import runtime

    _check_secret(host, secret)
    if on_failure is not None and not math.isfinite(on_failure):
        raise click.BadParameter("It must be a finite number.", param_hint="--on-failure")
    runtime.start()
    from inference import registry
    from pipelines.rewards import keeping
    from pipelines.rewards.protocol import RewardServer
    from pipelines.rewards.scorer import Scorer

    model = registry.find_chat(name)
    if bool(keep) != bool(slug):
        raise click.UsageError("Give --keep and --dataset together.")
    dataset = keeping.dataset_for(slug, keep, by=None)
    keeper = _keeper(dataset, keep, model.name) if dataset else None
    scorer = Scorer(model.spec, max_queued=queue)
    scorer.load()
    with RewardServer((host, port), scorer, secret=secret, on_failure=on_failure, keep=keeper) as server:
        url = (
            f"http://[{host}]:{server.server_port}" if ":" in host else f"http://{host}:{server.server_port}"
        )
        words = f"{model} gives rewards at {url}{'/SECRET' if secret else ''}. Ctrl-C stops it."
        click.echo(json.dumps({"url": url}) if as_json else words)
        with suppress(KeyboardInterrupt):
            server.serve_forever()


@reward.command()
@click.argument("slug")
@action()
def show(slug: str) -> Result:
    """Show a kept reward over time, beside people's pass rate."""
    from benchmark.board.table_exports import number
    from pipelines.rewards import keeping, report

    found = report.describe(keeping.find(slug, None))
    rows = (
        [
            f"{each['first_step']} to {each['last_step']}",
            number(each["reward"]),
            number(each["pass_rate"]),
            each["labelled"],
        ]
        for each in found["stretches"]
    )
    counts = f"Kept: {found['kept']:,}. Labelled: {found['labelled']:,}. Overruled: {found['overruled']:,}."
    lines = [
        table(["Steps", "Reward", "People pass", "Labels"], rows),
        "",
        counts,
        found["message"],
        found["basis"]["warning"],
    ]
    return Result(found, "\n".join(lines).strip())


@reward.command()
@click.argument("slug")
@click.argument("name")
@action()
def freeze(slug: str, name: str) -> Result:
    """Freeze what people overruled as the release NAME, to train the next verifier on."""
    from benchmark import releases
    from pipelines.rewards import keeping, report
    from viver.text import counted

    release = report.freeze_overruled(keeping.find(slug, None), name, by=None)
    return Result(releases.describe(release), f"Froze {counted(release.size, 'sample')} as {release}.")
