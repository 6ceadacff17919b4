"""Choosing by score, repairing the user's own images, and suites of their own prompts."""

import io
from pathlib import Path

import pytest
from PIL import Image

from inference import registry
from inference.scaling import refine
from inference.spec import Spec
from pipelines.models import Refinement
from pipelines.scaling.refine import branch_and_overrule, repairs
from tests.compatibility.command_tour import run_command
from tests.support import easels
from tests.support.chat_server import believing
from viver.errors import ViverError
from viver.jobs.runner import Runner

MODELS = ["--editor", "painter", "--verifier", "eyes"]


def floor_of(file):
    return Image.open(io.BytesIO(file)).getpixel((0, 0))[0]


def likes_the_third(call):
    return believing({102: 0.9, 104: 0.6}.get(floor_of(call.images[0]), 0.2))


def test_parallel_scaling_chooses_by_score_in_n_calls(easel, serve):
    server = serve(likes_the_third)
    verifier = Spec.of(server.settings(score="logprobs", reply_style="yes-no"))
    found = refine(
        "A square.",
        generator=easel.specs["generator"],
        verifier=verifier,
        strategy="parallel",
        max_images=5,
        by_score=True,
    )
    assert len(server.calls) == 5 and {len(call.images) for call in server.calls} == {1}
    assert found.verified and found.image.getpixel((0, 0))[0] == 102


def test_choosing_by_score_needs_scores_and_says_when_they_did_not_come(registered):
    command = [
        "refine",
        "A red square.",
        "--generator",
        "painter",
        "--verifier",
        "eyes",
        "--strategy",
        "parallel",
        "--by-score",
        "--max-images",
        2,
    ]
    with pytest.raises(AssertionError, match="no scores to choose by"):
        run_command(*command)
    assert not registered.painter.calls
    registry.update(registry.find("eyes"), {"score": "logprobs"})
    assert "2 of 2 verdicts gave no result" in run_command(*command, may_fail=True)["basis"]["warning"]


def test_the_users_image_is_verified_and_edited_and_none_is_generated(registered, tmp_path):
    easels.square("red").save(tmp_path / "mine.png")
    found = run_command(
        "refine", "A blue square.", "--image", tmp_path / "mine.png", *MODELS, "--out", tmp_path / "out"
    )
    assert [(step["file"], step["parent"], step["answer"]) for step in found["steps"]] == [
        ("mine.png", None, False),
        ("", 1, True),
    ]
    assert easels.colour_of(Path(found["image"]).read_bytes()) == "blue"
    assert [bool(call.picture) for call in registered.painter.calls] == [True]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "mine"
    folder.mkdir()
    for floor, name in enumerate("abc"):
        easels.square("red", floor).save(folder / f"{name}.png")
    (folder / "a.txt").write_text("A green square.")
    (folder / "prompts.csv").write_text("file_name;prompt\nb.png;A red square.\n")
    return folder


def test_each_image_of_a_folder_is_repaired_for_its_own_prompt(registered, folder, tmp_path):
    with pytest.raises(AssertionError, match=r"c\.png: it has no prompt"):
        run_command("refine", "--image", folder, *MODELS)
    assert not registered.eyes.calls
    (folder / "d.png").write_bytes(b"not a picture")
    found = run_command(
        "refine", "A blue square.", "--image", folder, *MODELS, "--out", tmp_path / "out", may_fail=True
    )
    colours = {
        each["file"]: easels.colour_of(Path(each["image"]).read_bytes()) for each in found["refinements"]
    }
    assert colours == {"a.png": "green", "b.png": "red", "c.png": "blue"}
    assert (found["passed_at_once"], found["repaired"], found["basis"]["failed"]) == (1, 2, 1)


def test_steering_one_image_leaves_the_rest_of_its_folder_alone(registered, folder):
    order = repairs.NewRepairs(prompt="A blue square.", editor="painter", verifier="eyes")
    job = Runner(repairs.start(order, folder, background=False), foreground=True).run()
    result = job.result
    one = Refinement.objects.get(pk=result["refinements"][0]["id"])
    branch_and_overrule.choose(one, branch_and_overrule.Choice(step=1))
    branch_and_overrule.branch(one, branch_and_overrule.Branch(step=1), background=False)
    assert Runner(one.job, foreground=True).run().result["verified"]
    job.refresh_from_db()
    assert (job.state, job.result, Refinement.objects.filter(job=job).count()) == ("succeeded", result, 2)


def test_an_own_image_cannot_be_parallel(registered, folder):
    with pytest.raises(AssertionError, match="sequential"):
        run_command("refine", "A square.", "--image", folder / "a.png", *MODELS, "--strategy", "parallel")


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("prompts.txt", "A red square.\r\n\r\nA blue square.\r\n", ["All"]),
        ("mine.csv", "Prompt;Category\nA red square.;easy\nA blue square.;hard\n", ["easy", "hard"]),
        (
            "mine.jsonl",
            '{"prompt": "A red square."}\n{"prompt": "A blue square.", "checklist": ["It is one."]}',
            ["All"],
        ),
    ],
)
def test_a_suite_takes_the_users_own_prompts(registered, tmp_path, name, content, columns):
    (tmp_path / name).write_text(content)
    found = run_command(
        "suite",
        tmp_path / name,
        "--generator",
        "painter",
        "--verifier",
        "eyes",
        "--judge",
        "eyes",
        "--max-images",
        2,
    )
    assert [heading for _, heading in found["columns"]] == columns and found["cases"] == 2
    overall = {row["strategy"]: row["overall"]["value"] for row in found["rows"]}
    assert overall == {"none": 0.5, "parallel": 0.5, "sequential": 1.0}


def test_a_row_with_no_prompt_is_named(tmp_path):
    from pipelines.scaling.suites import cases

    (tmp_path / "mine.csv").write_text("prompt,category\nA cup.,a\n,b\n")
    with pytest.raises(ViverError, match='line 3 has no "prompt"'):
        cases.load(tmp_path / "mine.csv")
