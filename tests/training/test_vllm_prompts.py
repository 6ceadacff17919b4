"""What vLLM would read in a rollout. `make test-vllm` installs what this needs.

TRL's generation code and vLLM's processing of prompts are the real ones. Only the engine is missing.
"""

from types import SimpleNamespace

import pytest

from tests.support import scenes
from training.config import Config
from training.data.examples import Example, ExampleSampler
from training.trainings.engine_folder import Folder
from viver.errors import ViverError

pytestmark = pytest.mark.real_model


@pytest.fixture
def read(monkeypatch):
    """The prompts that reach the engine, after vLLM has processed them."""
    monkeypatch.setenv("VLLM_TARGET_DEVICE", "cpu")
    vllm = pytest.importorskip("vllm")
    from vllm.logprobs import Logprob
    from vllm.renderers import renderer_from_config

    # The published wheel has no CPU kernels, which this check asks for and rendering does not need.
    monkeypatch.setattr("vllm.platforms.cpu.CpuPlatform.check_and_update_config", lambda *arguments: None)
    prompts = []

    class WithoutKernels(vllm.LLM):
        def __init__(self, model, max_model_len, **_):
            config = vllm.EngineArgs(model=model, max_model_len=max_model_len).create_engine_config()
            self.llm_engine = SimpleNamespace(vllm_config=config)
            self.model_config = config.model_config
            self.renderer = renderer_from_config(config)

        def sleep(self, **_):
            pass

        wake_up = sleep

        def _add_request(self, prompt, params, *_, **__):
            prompts.append(prompt)

        def _run_engine(self, *_, **__):
            output = vllm.CompletionOutput(0, "", [1], None, [{1: Logprob(-1.0, 1)}], finish_reason="stop")
            return [
                vllm.RequestOutput("0", None, prompt["prompt_token_ids"], None, [output], True)
                for prompt in prompts
            ]

    monkeypatch.setattr("trl.generation.vllm_generation.LLM", WithoutKernels)
    monkeypatch.setattr("trl.generation.vllm_generation.VLLMGeneration.sync_weights", lambda self: None)
    monkeypatch.setattr("training.engine.sizing.has_vllm", lambda: True)
    return prompts


def trainer_and_example(tmp_path, sizes, **settings):
    from tests.inference import random_model
    from training.engine.dapo import Dapo
    from training.engine.policy import Policy

    base = random_model.save(tmp_path / "base", context=16_384)
    config = Config.of({"name": "m", "base": base, "prompts": 2, "rollouts": 2, "vllm": True} | settings)
    folder = Folder(tmp_path)
    folder.images.mkdir()
    for number, size in enumerate(sizes):
        scenes.scene(number, size=size).save(folder.image(str(number)))
    images = [str(number) for number in range(len(sizes))]
    example = Example("a", "a", "object", "", "Is <|image_pad|> a cup?", images, True, [])
    return Dapo(Policy(config, folder, tmp_path), ExampleSampler([example], {})), example


@pytest.mark.parametrize(
    ("sizes", "settings", "image_tokens"),
    [
        ([(448, 448)], {"processor": {}}, [256]),
        ([(448, 448), (448, 224)], {"processor": {}}, [256, 128]),
        (
            [(448, 448), (3000, 2000)],
            {},
            [361, 5251],
        ),  # The paper's preset enlarges one and shrinks the other.
    ],
)
def test_vllm_reads_the_training_prompt_token_for_token(read, tmp_path, sizes, settings, image_tokens):
    trainer, example = trainer_and_example(tmp_path, sizes, **settings)
    replies, _ = trainer.draw([example])
    trained_on = trainer.policy.inputs(trainer.policy.messages([example]))["input_ids"][0].tolist()
    assert replies == [[1], [1]]
    assert [prompt["prompt_token_ids"] for prompt in read] == [trained_on] * 2
    assert [place.length for place in read[0]["mm_placeholders"]["image"]] == image_tokens


def test_a_prompt_that_vllm_reads_otherwise_stops_the_training(read, tmp_path, monkeypatch):
    """With expanded ids, as TRL gives them by itself, 256 image tokens become 511."""
    trainer, example = trainer_and_example(tmp_path, [(448, 448)], processor={})
    expanded = trainer.policy.inputs(trainer.policy.messages([example]))["input_ids"][0].tolist()
    monkeypatch.setattr("training.engine.vllm_prompts.unexpanded", lambda *_: expanded)
    with pytest.raises(ViverError, match=f"{len(expanded) + 255} against {len(expanded)}"):
        trainer.draw([example])
