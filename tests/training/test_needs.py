"""The estimate before a start."""

from pathlib import Path

import pytest

from tests.compatibility.command_tour import run_command
from tests.support.people import client_for
from tests.training.sizes import LAPTOP, QWEN_3B, QWEN_7B, SMOLVLM, gpus
from tests.training.support import SMALL, release, train
from training.config import Config
from training.models import Training
from training.trainings import local_process, needs, starting
from viver import toml
from viver.jobs.runner import Runner
from viver.models import Job

ONE_NODE = {"processes": 8, "shard": True}


def estimate(shape, devices, **settings):
    return needs.estimate(Config.of({"name": "m"} | settings), shape, devices)


def test_each_preset_fits_the_machine_that_it_is_for():
    one_node = starting.load(Path(__file__).parents[2] / "examples/train-paper-one-node.toml")
    for found in (
        needs.estimate(one_node, QWEN_7B, gpus(8, 80, 300)),
        estimate(QWEN_3B, gpus(1, 24, 32), preset="24gb"),
        estimate(SMOLVLM, LAPTOP, preset="cpu"),
    ):
        assert not found["refusal"] and found["least_gb"] <= found["usual_gb"] < found["device_gb"]


@pytest.mark.parametrize(
    ("devices", "settings", "said"),
    [
        # 133 GB of weights and optimizer, and 33 GB of pixels.
        (gpus(1, 80), {}, "at least 165.7 GB, and the GPU has 80.0 GB. It would fit if you set lora_rank"),
        (gpus(8, 80), {}, "set processes = 8 and shard = true"),
        (gpus(8, 48), ONE_NODE | {"vllm_memory": 0.3}, "gives it. It would fit if you leave vllm_memory out"),
        (gpus(8, 80, 128), ONE_NODE, "265.4 GB of main memory"),
        (gpus(4, 80), ONE_NODE, "there are 4 GPUs"),
        (LAPTOP, {}, "Choose a smaller base"),
    ],
)
def test_what_cannot_fit_is_refused_with_the_cause_and_a_way_out(devices, settings, said):
    assert said in estimate(QWEN_7B, devices, **settings)["refusal"]


def test_vllm_gets_room_for_the_weights_and_leaves_room_for_the_optimizer():
    found = estimate(QWEN_7B, gpus(8, 48), **ONE_NODE)
    assert not found["refusal"] and 16.6 + 2 < 48 * found["vllm_memory"] < 48 - 12.4


def test_a_training_that_cannot_fit_fails_before_it_makes_data(stand_in, monkeypatch):
    monkeypatch.setattr(local_process, "estimate", lambda config: needs.estimate(config, QWEN_7B, LAPTOP))
    training = train(releases=[], generate=[{"generator": "shapes", "pairs": 4}])
    assert "cannot fit" in training.job.error and Job.objects.count() == 1


def test_the_command_the_route_and_the_form_estimate_without_training(stand_in, admin, tmp_path):
    release()
    (tmp_path / "c.toml").write_text(toml.dumps(SMALL))
    by_command = run_command("train", tmp_path / "c.toml", "--estimate")
    client = client_for(admin)
    job = Job.objects.get(pk=client.post("/api/v1/trainings/estimate", SMALL).json()["job"])
    assert Runner(job, foreground=True).run().result["usual_gb"] == by_command["usual_gb"] > 4

    page = client.get(job.link).text
    assert "very roughly" in page and f"?estimated={job.pk}" in page
    assert 'name="steps" value="3"' in client.get(f"/training?estimated={job.pk}").text
    assert not Training.objects.exists()


@pytest.mark.real_model
@pytest.mark.random_model
def test_a_shape_is_measured_without_the_weights(tmp_path):
    from safetensors.torch import load_file

    from tests.inference import random_model
    from training.engine import sizing

    base = random_model.save(tmp_path)
    parameters = sum(tensor.numel() for tensor in load_file(tmp_path / "model.safetensors").values())
    (tmp_path / "model.safetensors").unlink()
    shape = sizing.shape_of(Config.of({"name": "m", "base": base}), [(1024, 1024)])
    assert (shape.parameters, shape.patches, shape.pixel_bytes) == (parameters, *QWEN_7B[-2:])
    assert sizing.devices().speed > 0
