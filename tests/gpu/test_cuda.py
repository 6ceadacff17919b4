"""Every path that uses CUDA, on tiny models with random weights. `make test-gpu` runs it."""

import os

import pytest

from inference import backends
from inference.backends import local
from inference.chat import Request
from inference.images.segmenting import Segmenter
from inference.spec import Spec
from tests.inference.drawings import circle
from tests.inference.test_diffusers import PICTURE, painter
from tests.training.conftest import _own_folders  # noqa: F401
from tests.training.support import records, release, train

pytestmark = pytest.mark.real_model

TINY = {"processor": {"max_pixels": 3136}, "steps": 2, "prompts": 4, "micro_batch": 2, "max_reply_tokens": 16}
TINY |= {"max_prompt_tokens": 1024, "vllm": False}


@pytest.fixture(autouse=True)
def gpus():
    import torch

    if not torch.cuda.is_available():
        if os.environ.get("NEEDS_GPU"):
            pytest.fail("There is no GPU.")
        pytest.skip("needs a GPU")
    yield torch.cuda.device_count()
    local.unload()


@pytest.fixture
def qwen(tmp_path):
    from tests.inference import random_model

    return random_model.save(tmp_path / "base", size="small")


@pytest.mark.parametrize("settings", [{}, {"lora_rank": 8}, {"shard": True}, {"vllm": True}], ids=str)
def test_training(transactional_db, qwen, gpus, settings):
    release("data", records(8, count=2))
    training = train(**TINY | settings, base=qwen, processes=min(gpus, 2))
    assert training.job.state == "succeeded", training.job.error + training.log
    assert training.facts["device"] != "CPU" and len(training.curve("step")) == 2
    assert (training.facts["rollouts_by"] == "vLLM") == ("vllm" in settings)


@pytest.mark.parametrize("backend", ["transformers", "vllm"])
def test_a_back_end_reads_one_image_and_two(qwen, backend):
    options = {"gpu_memory_utilization": 0.3, "enforce_eager": True} if backend == "vllm" else {}
    chat = backends.connect(Spec.of({"backend": backend, "model": qwen, "max_tokens": 4, "options": options}))
    one, two = chat.ask([Request("Red?", [circle("red")] * count) for count in (1, 2)])
    assert 0 < one.output_tokens <= 4 and two.input_tokens > one.input_tokens


def test_sam(tmp_path):
    from transformers import Sam2Config, Sam2ImageProcessor, Sam2Model, Sam2Processor

    Sam2Model(Sam2Config()).save_pretrained(tmp_path)
    Sam2Processor(Sam2ImageProcessor()).save_pretrained(tmp_path)
    spec = Spec.of({"backend": "transformers", "model": str(tmp_path), "can": ["segment"]})
    found = Segmenter(spec).segment(PICTURE, [(50, 30, True)])
    assert found and all(each.mask.shape == PICTURE.size[::-1] for each in found)


@pytest.mark.parametrize("offload", [False, True])
def test_diffusers(tmp_path, offload):
    engine = painter("FluxPipeline", tmp_path, ["generate"], offload=offload)
    assert engine.generate("A jug.", PICTURE.size, seed=1).picture.size == PICTURE.size
