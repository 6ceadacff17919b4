"""The demo's dataset, with work left for each of the demo's people.

A scripted team takes it through the real queues, and its decisions are marked simulated.
"""

import random
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import ImageDraw

from annotation import datasets
from annotation.models import GROUPS, Assignment, Dataset, Member, Role
from annotation.queues import assigning, submitting
from annotation.samples import bulk_import
from annotation.samples.content import Content, Record
from annotation.team import members
from viver import accounts
from viver.images import image_store, pixels
from viver.ops import demo_setup

FOLDER = Path(__file__).parent
SLUG = "demo"
MARK = "#00e5ff"
VOTERS_PER_GROUP = 5
SLIP_ODDS = 12  # each voter gets one in this many samples wrong
MISSES_FOR_RECHECK = 3
APPROVE = {"decision": "approve"}
TOO_EASY = {
    "decision": "request_changes",
    "checks": {"hard_enough": False},
    "comment": "Anyone can tell a cat from a horse. Try a detail, such as the colour of the nose.",
}


@dataclass(frozen=True)
class _Voter:
    member: Member
    place: int  # within their group, from 0


def populate() -> None:
    dataset = datasets.create(SLUG, title="Demo photographs")
    for role in (Role.AUTHOR, Role.REVIEWER, Role.RECHECKER):
        members.join(dataset, [demo_setup.person(role)], [role])
    members.join(dataset, [demo_setup.person(Role.EVALUATOR)], [Role.EVALUATOR], group="A")
    reviewer = scripted_member(dataset, "simulated-reviewer", Role.REVIEWER)
    voters = []
    for place in range(VOTERS_PER_GROUP):
        for group in GROUPS:
            member = scripted_member(dataset, f"simulated-{group}{place + 1}", Role.EVALUATOR, group)
            voters.append(_Voter(member, place))

    _add_pairs(dataset, until="accepted")
    _review_all(reviewer, APPROVE)
    _vote_on_all(voters, is_wrong=_slips)

    _add_pairs(dataset, until="recheck")
    _review_all(reviewer, APPROVE)
    _vote_on_all(voters, is_wrong=_misses_false_half)

    _add_pairs(dataset, until="evaluation")
    _review_all(reviewer, APPROVE)
    # The last seat in group A is left for the demo's evaluator.
    all_but_one = [voter for voter in voters if voter.member.user.username != "simulated-A5"]
    _vote_on_all(all_but_one, is_wrong=_slips)

    _add_pairs(dataset, until="draft")
    _review_all(reviewer, TOO_EASY)

    _add_pairs(dataset, until="review")


def _add_pairs(dataset: Dataset, *, until: str) -> None:
    """Add the pairs that the script takes as far as this stage."""
    script = tomllib.loads((FOLDER / "pairs.toml").read_text(encoding="utf-8"))
    records = []
    for key, pair in script["pairs"].items():
        if pair.get("until", "accepted") == until:
            records += _halves(key, pair, script["credits"])
    bulk_import.add_records(dataset, records, by=demo_setup.person(Role.AUTHOR))


def scripted_member(dataset: Dataset, name: str, role: str, group: str = "") -> Member:
    return members.join(dataset, [accounts.add_user(name, demo=True)], [role], group=group)[0]


def _review_all(reviewer: Member, decision: Mapping[str, Any]) -> None:
    while held := assigning.next_assignments(reviewer, "review"):
        submitting.submit(held[0], decision, simulated=True)


def _vote_on_all(voters: list[_Voter], *, is_wrong: Callable[[_Voter, Assignment], bool]) -> None:
    for voter in voters:
        while held := assigning.next_assignments(voter.member, "evaluation"):
            vote = _vote(held[0], wrong=is_wrong(voter, held[0]))
            submitting.submit(held[0], vote, simulated=True)


def _slips(voter: _Voter, assignment: Assignment) -> bool:
    """Now and then one voter is wrong, which is never enough for a recheck."""
    return random.Random(assignment.sample.key).randrange(SLIP_ODDS) == voter.place


def _misses_false_half(voter: _Voter, assignment: Assignment) -> bool:
    return voter.place < MISSES_FOR_RECHECK and not assignment.revision.answer


def _vote(assignment: Assignment, *, wrong: bool) -> dict[str, Any]:
    rng = random.Random(f"{assignment.sample.key} {assignment.member.user}")
    return {
        "answer": assignment.revision.answer != wrong,
        "ambiguous": wrong and rng.random() < 0.7,
        "seconds": round(rng.uniform(3, 14), 1),
    }


def _halves(key: str, pair: dict[str, Any], credits: dict[str, str]) -> list[Record]:
    credit = f"Photograph: {credits[pair['photo']]}. The prompt and answer are model-labelled."
    records = []
    for name, answer in (("true", True), ("false", False)):
        half = pair[name] if isinstance(pair[name], dict) else {"prompt": pair[name]}
        content = Content.build(
            task=pair["task"],
            prompt=half["prompt"],
            images=[_picture(pair["photo"], half)],
            answer=answer,
            explanation="" if answer else pair["why"],
            regions=[] if answer else pair.get("regions", []),
            credit=credit,
        )
        records.append(Record(content, id=f"{key}-{name}", pair=key, meta={"photograph": pair["photo"]}))
    return records


def _picture(photo: str, half: dict[str, Any]) -> str:
    picture = pixels.decode((FOLDER / "photos" / f"{photo}.webp").read_bytes())
    pen = ImageDraw.Draw(picture)
    if "box" in half:
        pen.rectangle(half["box"], outline=MARK, width=3)
    for point in half.get("points", []):
        pen.circle(point, 6, fill=MARK, outline="black", width=2)
    return image_store.store_picture(picture).digest
