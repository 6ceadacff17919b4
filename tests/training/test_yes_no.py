"""Training a verifier that answers in one word."""

import pytest

from inference import verifier
from tests.training.support import release
from training import rewards
from training.config import Config
from training.data import gathering
from viver.errors import ViverError


@pytest.mark.parametrize(
    ("reply", "total"),
    [(" Yes.", 1.0), ("yes", 1.0), ("Yes, it does", 0.9), ("No.", 0.1), ("Yes or no", 0.0), ("A cup.", 0.0)],
)
def test_the_reward_is_for_the_right_word_alone(reply, total):
    assert rewards.earned(reply, True, style="yes-no").total() == pytest.approx(total)
    assert rewards.compute_score("", reply, "true", {"style": "yes-no"})["score"] == pytest.approx(total)


def test_it_is_trained_on_the_words_that_evaluation_will_send(db):
    data = release()
    config = Config.of({"name": "m", "held_out": 4, "preset": "cpu-yes-no", "releases": [data.name]})
    spec = config.spec("trained")
    assert (spec.score, spec.think) == ("logprobs", False)
    for example in gathering.gather(config).train:
        claim = verifier.about_prompt(spec, example.claim, [b""])
        assert example.text == verifier.request_for(spec, claim).text
        assert example.text == f'Does this image show "{example.claim}"? Answer yes or no.'


@pytest.mark.parametrize("setting", [{"reward": "joint"}, {"region_reward": 0.5}, {"warmup_steps": 2}])
def test_what_one_word_cannot_carry_is_refused(setting):
    with pytest.raises(ViverError, match="reply_style"):
        Config.of({"name": "m", "preset": "cpu-yes-no"} | setting)
