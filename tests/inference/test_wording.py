"""Templates, system prompts, and edits with their initial and reference images."""

import pytest

from inference import registry, verifier
from inference.spec import Spec
from inference.verdicts import prompts, wording
from inference.verifier import Claim
from tests.compatibility.command_tour import run_command
from tests.support.chat_server import verdict
from tests.support.pictures import png
from viver.errors import ViverError

CAPTION = Claim(
    f"Prompt: A {{cup}}.\n\nIs it so?\n\n{prompts.JSON_FORMAT}", [b""], "A {cup}.", is_caption=True
)


def spec(**settings):
    return Spec.of(wording.with_reply_style({"backend": "openai", "model": "m", **settings}))


@pytest.mark.parametrize(
    ("template", "style", "sent"),
    [
        ("", "json", CAPTION.question),
        ("plain", "yes-no", 'Does this image show "A {cup}."? Answer yes or no.'),
        ("Is this {prompt} Say yes or no.", "yes-no", "Is this A {cup}. Say yes or no."),
        (
            '{question} Write {"answer": true}.',
            "json",
            'Prompt: A {cup}.\n\nIs it so? Write {"answer": true}.',
        ),
        ("{{ content | trim }} Use \\boxed{x}.", "json", f"{CAPTION.question} Use \\boxed{{x}}."),
        ("{{ 7 * 7 }} {prompt.__class__} {prompt}", "yes-no", "{{ 7 * 7 }} {prompt.__class__} A {cup}."),
    ],
)
def test_a_template_is_filled_in_and_never_run(template, style, sent):
    chosen = spec(template=template)
    assert (chosen.reply_style, verifier.words_for(chosen, CAPTION)) == (style, sent)


def test_the_plain_wording_keeps_a_question_that_is_no_caption():
    claim = Claim(f"Prompt: up, up\n\nIs the path legal?\n\n{prompts.JSON_FORMAT}", [b""], "up, up")
    assert verifier.words_for(spec(template="plain"), claim).endswith("Is the path legal? Answer yes or no.")


@pytest.mark.parametrize(
    ("template", "message"), [("Is it {promt}?", 'Did you mean "prompt"'), ("Is it?", "the same about every")]
)
def test_a_template_that_would_not_ask_about_the_sample_is_refused(template, message):
    with pytest.raises(ViverError, match=message):
        spec(template=template)


def test_a_model_takes_its_wording_from_a_file_and_gives_it_up_again(transactional_db, serve, tmp_path):
    server = serve("Yes")
    registry.add("m", server.settings())
    (tmp_path / "t.toml").write_bytes(
        b'\xef\xbb\xbfsystem = "Be strict."\r\ntemplate = "Is this {prompt}?"\r\n'
    )
    (tmp_path / "a.png").write_bytes(png())
    assert run_command("model", "set", "m", "--template", tmp_path / "t.toml")["reply_style"] == "yes-no"
    assert run_command("verify", tmp_path / "a.png", "--prompt", "a cup", "--model", "m")["answer"] is True
    assert server.calls[0].body["messages"][0] == {"role": "system", "content": "Be strict."}
    assert server.calls[0].text == "Is this a cup?"
    cleared = run_command("model", "set", "m", "--template", "none", "--system-prompt", "none")
    assert (cleared["template"], cleared["system_prompt"]) == ("", "")


def test_new_settings_change_no_stored_hash_while_they_are_unused():
    assert spec().settings_without([]).keys().isdisjoint({"score", "score_samples", "template", "threshold"})
    assert spec(score="logprobs").settings_without([])["score"] == "logprobs"


def test_an_edit_is_shown_as_initial_generated_and_reference(transactional_db, serve, tmp_path):
    server = serve(verdict(True))
    registry.add("m", server.settings())
    for number, name in enumerate(("before", "after", "ideal")):
        (tmp_path / f"{name}.png").write_bytes(png(number))
    edit = ["--initial", tmp_path / "before.png", "--reference", tmp_path / "ideal.png"]
    found = run_command("verify", tmp_path / "after.png", "--prompt", "Add a hat.", "--model", "m", *edit)
    [call] = server.calls
    assert (found["answer"], found["score"]) == (True, None)
    assert [part.get("text") for part in call.parts[:6:2]] == list(verifier.EDIT_LABELS)
    assert call.images == [png(0), png(1), png(2)] and "Edit: Add a hat." in call.text
