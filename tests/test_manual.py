"""Every command in the README and the tutorials runs, in order, and every link in the manual leads somewhere.

Stand-in servers take the place of models and the Hub. Commands that install are only planned.
"""

import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.benchmark.files import hub
from tests.compatibility.command_tour import run_command
from tests.support import easels
from tests.support.chat_server import verdict
from tests.support.images_server import ImagesServer
from tests.training.conftest import _own_folders, stand_in  # noqa: F401

ROOT = Path(__file__).parent.parent
TRIED = [ROOT / "README.md", *sorted((ROOT / "docs/tutorials").glob("*.md"))]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    return [shlex.split(line, comments=True) for line in "".join(blocks).replace("\\\n", "").splitlines()]


def add_the_users_files(folder):
    (folder / "annotation").symlink_to(ROOT / "annotation")
    easels.square("red", 9).save(folder / "cups.png")
    for top in "posters", "outputs":
        for model, colour in ("model-a", "red"), ("model-b", "blue"):
            (folder / top / model).mkdir(parents=True)
            for number in range(3):
                easels.square(colour, number).save(folder / top / model / f"{number}.png")
                (folder / top / model / f"{number}.txt").write_text(f"A red square, number {number}.")


def plan_install(program, arguments):
    if program == "make":
        subprocess.run(["make", "--dry-run", *arguments], cwd=ROOT, check=True, capture_output=True)
        return
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert program == "pip" and arguments[0] == "install"
    assert arguments[1:] in [["."], *([f".[{extra}]"] for extra in extras)]


@pytest.mark.parametrize("page", TRIED, ids=lambda page: page.stem)
def test_every_command_of_a_page_runs(page, empty_home, serve, stand_in, tmp_path, monkeypatch):  # noqa: F811
    chat = serve(lambda call: "Yes." if "yes or no" in call.text else verdict(True))
    painter = serve(easels.flawed, kind=ImagesServer)
    local = {
        "http://localhost:8001/v1": chat.settings()["base_url"],
        "http://localhost:8003/v1": painter.settings()["base_url"],
    }
    local |= {"MODEL_ID": chat.settings()["model"], "EDITOR_ID": painter.settings()["model"]}
    local["comin/ViVerBench"] = "lab/bench"
    add_the_users_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    commands = commands_in(page)
    assert commands
    with hub.serving(tmp_path / "hub") as hub_variables:
        for program, *written in commands:
            arguments = [local.get(word, word) for word in written]
            if program != "viver":
                plan_install(program, arguments)
            elif "serve" in arguments[:2]:
                server = empty_home.start(*arguments, "--port", 0, "--json")
                assert "http://127.0.0.1" in server.stdout.readline()
            elif arguments[0] == "train":  # in this process, where the stand-in for torch's engine is
                few = 'generate=[{generator="object", difficulty="easy", pairs=6}]'
                assert run_command("train", ROOT / arguments[1], "--set", few, "--set", "steps=2")["model"]
            else:
                empty_home.run(*arguments, **hub_variables)
            if "transformers" in arguments:
                changes = [
                    "--backend",
                    "openai",
                    "--base-url",
                    chat.settings()["base_url"],
                    "--option",
                    "processor=null",
                ]
                empty_home.run(
                    "model", "set", arguments[2], *changes, "--model", local["MODEL_ID"], "--score", "none"
                )


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_and_picture_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [
        page.name
        for page in PAGES
        if page.name != "README.md" and f"({page.relative_to(ROOT)})" not in readme
    ] == []
