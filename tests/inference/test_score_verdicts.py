"""A verdict's score: from its token's probability, from samples, or from a checklist."""

import json
import math
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference import verifier
from inference.backends import vllm
from inference.calling.caller import Bill, Callers
from inference.spec import Spec
from inference.verdicts import checklists, parsing, probability
from inference.verdicts.probability import Token
from tests.support.chat_server import Response, believing, completion, fault, verdict, with_logprobs
from tests.support.pictures import png


def grade(server, prompt="A cup.", checks=(), **settings):
    spec = Spec.of(server.settings(**settings))
    return Callers().of(spec).grade(verifier.about_prompt(spec, prompt, [png()], checks), Bill())


def c1_reply(*answers, **more):
    rows = [
        {
            "id": number,
            "question": f"Is part {number} there?",
            "answer": answer,
            "explanation": f"Part {number}.",
        }
        for number, answer in enumerate(answers, 1)
    ]
    return json.dumps({"sub_questions": rows, "global_score": 0.99, **more})


def test_every_spelling_of_the_verdict_counts_against_its_opposite(serve):
    chances = {"Yes": 0.5, " yes": 0.1, "true": 0.05, "No": 0.2, " NO": 0.05, "Not": 0.05, "The": 0.05}
    server = serve(with_logprobs(["Yes", "."], {0: chances}))
    found, _ = grade(server, score="logprobs", reply_style="yes-no")
    assert (found.answer, found.score) == (True, pytest.approx(0.65 / 0.9))
    assert server.calls[0].body["logprobs"] is True and server.calls[0].body["top_logprobs"] == 10


def test_the_token_is_the_verdicts_and_not_one_in_the_thinking_or_the_explanation(serve):
    tokens = [
        "<think>",
        '{"answer":',
        " false",
        "}",
        " no",
        "</think>",
        '{"answer":',
        " false",
        ', "explanation": "',
        "no",
        " cup,",
        " false",
        '"}',
    ]
    server = serve(with_logprobs(tokens, {7: {" false": 0.7, " true": 0.3}}))
    found, _ = grade(server, score="logprobs")
    assert (found.answer, found.score) == (False, pytest.approx(0.3))


def test_an_opposite_that_is_not_listed_is_not_taken_to_be_impossible():
    listed = [Token("Yes", math.log(0.6)), Token("The", math.log(0.2)), Token("It", math.log(0.1))]
    assert probability.of_true(listed) == pytest.approx(0.6 / 0.7)


@given(
    st.lists(
        st.tuples(st.sampled_from(["Yes", " no", "true", '"False', "A"]), st.floats(-9999, 0)), min_size=1
    )
)
def test_a_score_lies_between_0_and_1(listed):
    score = probability.of_true([Token(*token) for token in listed])
    assert score is None or 0 <= score <= 1


def with_choice(logprobs):
    reply = completion("Yes")
    reply.body["choices"][0]["logprobs"] = logprobs
    return reply


@pytest.mark.parametrize(
    "reply",
    [
        completion("Yes"),
        with_choice(None),
        with_choice({"content": []}),
        with_choice({"content": [{"token": "Yes", "logprob": 0.0, "top_logprobs": []}]}),
        with_choice({"content": [{"token": "Yes", "logprob": None}]}),
        with_choice({"tokens": ["Yes"], "token_logprobs": [-0.1]}),
        Response(json.dumps(with_choice({"content": [{"token": "Yes", "logprob": math.nan}]}).body).encode()),
    ],
)
def test_a_server_that_ignores_logprobs_is_reported_and_never_read_as_certain(serve, reply):
    server = serve(reply)
    found, said = grade(server, score="logprobs", reply_style="yes-no")
    assert (found.answer, found.score) == (True, None)
    assert "no probabilities" in said.note
    assert verifier.pass_score(Spec.of(server.settings(score="logprobs")), found) is None


@pytest.mark.parametrize("status", [400, 403])
def test_a_model_that_refuses_logprobs_still_gives_its_verdict(serve, status):
    refusal = fault(status, "You are not allowed to request logprobs from this model")
    server = serve(lambda call: refusal if "logprobs" in call.body else verdict(True))
    found, said = grade(server, score="logprobs")
    assert (found.answer, found.score) == (True, None) and "no probabilities" in said.note
    assert "top_logprobs" not in server.calls[-1].body


def test_a_model_with_no_score_is_asked_as_before(serve):
    server = serve(believing(0.8))
    found, _ = grade(server, reply_style="yes-no")
    assert (found.answer, found.score) == (True, None) and "logprobs" not in server.calls[0].body


def test_vllm_gives_the_score_from_its_lists_of_tokens():
    def listed(**chances):
        return {
            token: SimpleNamespace(decoded_token=f" {word}", logprob=math.log(chance))
            for token, (word, chance) in enumerate(chances.items())
        }

    output = SimpleNamespace(
        text=" No", finish_reason="stop", token_ids=[1], logprobs=[listed(Yes=0.2, No=0.6, A=0.1)]
    )
    reply = vllm._outcome(SimpleNamespace(outputs=[output], prompt_token_ids=[5]), "yes-no")
    assert reply.score == pytest.approx(0.25)


def test_a_threshold_overrules_the_models_word(serve):
    found, _ = grade(serve(believing(0.3)), score="logprobs", reply_style="yes-no", threshold=0.2)
    assert (found.answer, found.score) == (True, pytest.approx(0.3))


def test_samples_give_the_share_of_the_readable_replies_that_say_true(serve):
    server = serve([verdict(True), verdict(False, "No cup."), "Hm.", verdict(False), verdict(False)])
    found, said = grade(server, score="samples")
    assert (found.answer, found.score, found.explanation) == (False, 0.25, "No cup.")
    assert (said.calls, said.input_tokens) == (5, 500) and "1 more had no verdict" in said.note
    assert {call.body["temperature"] for call in server.calls} == {1.0}


def test_one_failed_sample_is_asked_for_again_without_the_others(serve):
    server = serve([verdict(True), fault(500), verdict(True), verdict(False)])
    found, _ = grade(server, score="samples", score_samples=3)
    assert found.score == pytest.approx(2 / 3) and len(server.calls) == 4


@pytest.mark.parametrize(
    ("reply", "answer", "score"),
    [
        (c1_reply("True", "True"), True, 1.0),
        (c1_reply("False", "True", "True", "True"), False, 0.75),
        (f"```json\n{c1_reply(False, 'yes')}\n```", False, 0.5),
        (f"<think>{c1_reply('True')}</think>{c1_reply('False')}", False, 0.0),
        (c1_reply("False", "True", answer=True), True, 0.5),
        ('{"answer": "True"}', True, None),
        (c1_reply("True", "Partly"), None, None),
        (c1_reply(), None, None),
        (c1_reply("True", "True")[:-60], None, None),
    ],
)
def test_replies_in_c1s_shape_are_read(reply, answer, score):
    found = parsing.parse(reply)
    assert (found.answer, found.score) == (answer, score)


def test_a_false_verdict_points_at_the_check_that_failed():
    found = parsing.parse(c1_reply("True", "False"))
    assert found.explanation == 'Failed: "Is part 2 there?" Part 2.'
    assert [check.holds for check in found.checks] == [True, False]


@given(
    st.lists(
        st.tuples(
            st.text(st.characters(codec="utf-8", categories=["L", "N", "Zs"]), max_size=20), st.booleans()
        ),
        min_size=1,
        max_size=6,
    )
)
def test_joined_answers_are_read_back(answers):
    checks = [parsing.Check(question.strip(), holds) for question, holds in answers]
    assert parsing.parse(checklists.as_one_reply(checks)).checks == tuple(checks)


def test_a_model_that_writes_json_splits_the_prompt_or_gets_the_samples_own_checks(serve):
    server = serve(c1_reply("True", "False"))
    assert grade(server, score="checklist")[0].score == 0.5
    _, said = grade(server, score="checklist", checks=["Is there a cup?", "Is it red?", "Is it full?"])
    assert checklists.SPLIT in server.calls[0].text
    assert "1. Is there a cup?\n2. Is it red?" in server.calls[1].text
    assert "answered 2 checks, where 3 were asked" in said.note


def test_a_small_model_is_asked_about_each_clause(serve):
    server = serve(lambda call: "No" if "hat" in call.text else "Yes")
    found, _ = grade(
        server,
        "A dog with a hat, 1,000 ants and a black and white cat.",
        score="checklist",
        reply_style="yes-no",
    )
    assert [check.question for check in found.checks] == [
        "A dog",
        "a hat",
        "1,000 ants",
        "a black and white cat",
    ]
    assert (found.answer, found.score, found.explanation) == (False, 0.75, 'Failed: "a hat"')
    assert server.calls[0].text == 'Does this image show "A dog"? Answer yes or no.'


def test_an_unreadable_check_gives_no_score(serve):
    server = serve(lambda call: "Hm." if "hat" in call.text else "Yes")
    found, _ = grade(server, "A dog with a hat.", score="checklist", reply_style="yes-no")
    assert (found.answer, found.score) == (None, None)
