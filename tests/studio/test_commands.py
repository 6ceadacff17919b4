"""Pairs made with the real command."""

import json

import pytest
from PIL import Image

from tests.studio.scene import BLUE, GREY, PROMPT, RED, area, differing, scene
from tests.support.chat_server import ChatServer
from tests.support.homes import RealHome
from tests.support.images_server import ImagesServer


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """One served home for the file, so that no command has to start the database."""
    home = RealHome(tmp_path_factory.mktemp("studio") / "home")
    home.serve()
    yield home
    home.close()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    scene().save(tmp_path / "in/a.png")
    (tmp_path / "in/a.txt").write_text(PROMPT)
    return tmp_path / "in"


def test_from_a_folder_to_a_pair_by_removal(home, folder, tmp_path):
    home.run("dataset", "create", "one")
    assert home.run("source", "add", "one", folder) == {"added": 1, "unchanged": 0}
    assert home.run("source", "add", "one", folder) == {"added": 0, "unchanged": 1}
    draft = home.run("draft", "start", "one")["id"]
    assert "claimed" in home.call("source", "list", "one").stdout
    assert PROMPT in home.call("draft", "list", "one").stdout
    Image.fromarray(area(BLUE)).save(tmp_path / "mask.png")
    home.run("draft", "set", draft, "--mask", tmp_path / "mask.png")
    home.run("draft", "paint", draft, "remove")
    assert home.run("draft", "set", draft, "--use", 2)["regions"] == [BLUE]
    home.run("draft", "show", draft, "--images", tmp_path / "out")
    removed = Image.open(tmp_path / "out/2.png")
    assert (differing(removed, scene()) == area(BLUE)).all()
    assert removed.getpixel((230, 170)) == pytest.approx(GREY, abs=5)
    assert "Not sent" in home.fail("draft", "send", draft)
    home.run("draft", "set", draft, "--explanation", "There is one square.")
    assert [sample["stage"] for sample in home.run("draft", "send", draft)["samples"]] == ["review"] * 2
    assert home.run("studio", "one", "--quota", "object=5")["quotas"][0]["made"] == 1


def test_an_edited_file_and_marks(home, folder, tmp_path):
    home.run("dataset", "create", "two")
    draft = home.run("draft", "start", "two", "--blank")["id"]
    scene("green").save(tmp_path / "edit.png")
    assert "has no image 1" in home.fail("draft", "set", draft, "--edited", tmp_path / "edit.png")
    given = ["--image", folder / "a.png", "--prompt", PROMPT, "--edited", tmp_path / "edit.png"]
    assert home.run("draft", "set", draft, *given)["regions"] == [RED]
    marked = home.run("draft", "set", draft, "--mark", "1,2", "--mark", "3,4,5,6", "--false-mark", "7,8")
    assert [marked["document"][h]["marks"] for h in ("true", "false")] == [[[1, 2], [3, 4, 5, 6]], [[7, 8]]]
    assert home.run("draft", "set", draft, "--false-mark", "none")["document"]["false"]["marks"] == []
    assert home.call("draft", "set", draft, "--mark", "left").returncode == 2
    home.run("draft", "discard", draft)
    assert "no such draft" in home.fail("draft", "show", draft)


def test_models_generate_edit_suggest_and_probe(home, tmp_path):
    ideas = [{"prompt": "All is red.", "explanation": "It is green."}]
    home.run("dataset", "create", "three")
    (tmp_path / "prompts.txt").write_text("All is green.\n\n")
    with (
        ImagesServer() as painter,
        ChatServer(lambda call: json.dumps(ideas if "JSON list" in call.text else {"answer": True})) as chat,
    ):
        home.run("model", "add", "brush", *painter.arguments())
        home.run("model", "add", "eye", *chat.arguments())
        home.run("model", "check", "brush")
        assert "Models: brush, eye" in home.call("studio", "three", "--models", "brush,eye").stdout
        assert home.run("source", "generate", "three", tmp_path / "prompts.txt")["added"] == 1
        draft = home.run("draft", "start", "three")["id"]
        edited = home.run("draft", "paint", draft, "edit", "Add blue.", "--count", 1)
        assert [[step["method"] for step in i["made"]] for i in edited["images"]][-1] == ["generate", "edit"]
        assert home.run("draft", "suggest", draft) == {"suggestions": ideas}
        assert "fooled" in home.call("draft", "probe", draft).stdout
    assert "can segment" in home.fail("draft", "select", draft, "--point", "5,5")
    [source] = home.run("source", "list", "three")["sources"]
    home.run("source", "release", "three", source["id"])
    home.run("source", "remove", "three", source["id"])
    assert home.run("source", "list", "three") == {"sources": []}
