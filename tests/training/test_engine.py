"""The real engine, on tiny models with random weights. It needs the `train` extra."""

import json
import signal
from contextlib import closing
from pathlib import Path

import pytest

from inference import registry
from tests.support import scenes
from tests.support.homes import RealHome, wait_until
from tests.training.support import records, release, train
from tests.training.test_trl import run_engine
from training.config import Config
from training.data import gathering
from training.data.examples import ExampleSampler
from training.trainings.engine_folder import Folder
from viver import toml
from viver.images import image_store

pytestmark = pytest.mark.real_model

TINY = {
    "preset": "24gb", "processor": {"max_pixels": 3136}, "prompts": 4, "mini_batch": 2, "rollouts": 4,
    "micro_batch": 4, "max_reply_tokens": 48, "overlong_tokens": 24, "held_out": 4, "precision": "float32",
    "learning_rate": 1e-4, "warmup_steps": 60, "warmup_rate": 1e-2, "save_every": 1, "save_memory": False,
}  # fmt: skip


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    from tests.inference import random_model

    return random_model.save(tmp_path_factory.mktemp("qwen"))


def weights(folder):
    from safetensors.torch import load_file

    return load_file(Path(folder, "model.safetensors"))


@pytest.mark.parametrize("rank", [0, 16])
def test_steps_on_two_image_samples_then_a_kill_and_a_resume(home, qwen, tmp_path, rank):
    scenes.folder(tmp_path, 16, size=(56, 56))
    rows = (
        {"pair": n, "task": "object", "prompt": "AB"[true], "images": [f"{n}.png", f"{n + 8}.png"]}
        | {"answer": true, "explanation": "" if true else "No."}
        for n in range(8)
        for true in (True, False)
    )
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    home.run("import", tmp_path / "data.jsonl", "--release", "data")
    (tmp_path / "c.toml").write_text(
        toml.dumps(TINY | {"name": "m", "base": qwen, "releases": ["data"], "steps": 6, "lora_rank": rank})
    )
    command = home.start("train", tmp_path / "c.toml")
    wait_until(lambda: list(home.path.glob("training/1-*")), 300)
    folder = Folder(next(home.path.glob("training/1-*")))
    wait_until(folder.checkpoint, 300)
    command.send_signal(signal.SIGKILL)
    wait_until(lambda: not home.processes("training.engine"))
    saved = int(folder.checkpoint().name.partition("-")[2]) // 2
    before = weights(qwen if rank else folder.checkpoint())
    assert saved < 6
    job = home.run("training", "list")["trainings"][0]["job"]["id"]
    assert home.run("job", "resume", job)["state"] == "succeeded"

    told = folder.told(0)[0]
    assert [event["step"] for event in told if event["kind"] == "begin"] == [0, saved]
    assert [event.get("phase") for event in told].count("Warming up") == 1
    found = home.run("training", "show", 1)
    assert [step["step"] for step in found["steps"]] == [1, 2, 3, 4, 5, 6]
    assert all(step["grad_norm"] > 0 for step in found["steps"]) and len(found["groups"][0]["images"]) == 2
    assert all(step["entropy"] < 1 for step in found["steps"])  # random weights have 3
    changed = {
        name for name, tensor in weights(folder.model).items() if not tensor.equal(before[name].float())
    }
    assert changed and not any("visual" in name for name in changed)
    score = home.run("evaluate", "data", "--model", "m")
    assert score["errors"] == score["unparsed"] == 0


@pytest.mark.random_model
def test_a_trained_model_answers_in_a_home_restored_from_its_backup_and_in_a_moved_one(home, qwen, tmp_path):
    settings = {"name": "m", "base": qwen, "generate": [{"generator": "shapes", "pairs": 4}], "steps": 1}
    (tmp_path / "c.toml").write_text(toml.dumps(TINY | settings | {"warmup_steps": 0, "sampling_rounds": 1}))
    scenes.scene(1).save(tmp_path / "a.png")

    def reply_in(place):
        return place.run("verify", tmp_path / "a.png", "--prompt", "A cup.", "--model", "m", "--reply")[
            "reply"
        ]["text"]

    home.run("train", tmp_path / "c.toml")
    home.run("model", "add", "base", "--backend", "transformers", "--model", qwen)
    made = home.run("backup", tmp_path / "all.zip")
    assert (made["models"], made["models_left_out"]) == (["m"], ["base"])
    assert home.run("backup", tmp_path / "small.zip", "--without-weights")["models_left_out"] == ["base", "m"]
    home.close()
    with closing(RealHome(home.path.rename(tmp_path / "moved"))) as moved:
        expected = reply_in(moved)
    with closing(RealHome(tmp_path / "restored")) as restored:
        assert restored.run("restore", tmp_path / "all.zip")["models_without_weights"] == []
        assert restored.run("model", "show", "m")["model"].startswith(str(restored.path))
        assert reply_in(restored) == expected != ""


@pytest.mark.random_model
def test_a_follow_ups_reward_trains_the_vision_encoder_too(db, qwen, tmp_path):
    release("data", records(6))
    settings = {"base": qwen, "processor": {"max_pixels": 3136}, "preset": "m1-decoupled", "steps": 1}
    folder = Folder(tmp_path / "run")
    trained = run_engine(folder, **settings, warmup_steps=0, weight_decay=1, learning_rate=0.01)
    start = weights(qwen)
    assert any("visual" in name and not trained[name].equal(start[name].float()) for name in start)
    assert "box" in {example.goal for example in folder.read_plan()[1]}


def test_two_processes_train_an_adapter_which_is_merged(transactional_db, qwen):
    release("data", records(8, count=2, prompt="An <|image_pad|>"), records(1, first=9, prompt="Long " * 700))
    training = train(**TINY, base=qwen, processes=2, steps=2, region_reward=0.1)
    assert training.job.state == "succeeded", training.log
    assert training.facts["too_long"] == 1 and all(step["groups"] >= 4 for step in training.curve("step"))
    start = weights(qwen)
    end = weights(registry.find("mine").spec.model)
    changed = {name for name in start if not end[name].equal(start[name].float())}
    assert set(start) == set(end) and changed and all("proj.weight" in name for name in changed)


@pytest.mark.random_model
def test_running_out_of_memory_names_the_setting(tmp_path, monkeypatch):
    import torch

    from training.engine import __main__, run

    monkeypatch.setattr(run, "Run", lambda folder: torch.empty(2**50))
    folder = Folder(tmp_path)
    folder.write_plan(Config.of({"name": "m"}), [], [], tmp_path)
    with pytest.raises(RuntimeError):
        __main__.main(folder)
    assert "lower micro_batch from 2" in folder.told(0)[0][-1]["error"]


def save_tiny_smolvlm(folder):
    """Gives the settings that suit the model."""
    from tests.inference import random_model

    return {"base": random_model.save_smolvlm(folder), "processor": {}}


def save_shallow_smolvlm(folder):
    """It downloads SmolVLM's processor and config, and keeps only three layers."""
    from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

    name = Config.of({"name": "m", "preset": "cpu"}).base
    shape = AutoConfig.from_pretrained(name)
    shape.text_config.num_hidden_layers = 2
    shape.vision_config.num_hidden_layers = 1
    AutoModelForImageTextToText.from_config(shape).save_pretrained(folder)
    AutoProcessor.from_pretrained(name).save_pretrained(folder)
    return {"base": str(folder)}


@pytest.mark.parametrize(
    "save_model", [pytest.param(save_tiny_smolvlm, marks=pytest.mark.random_model), save_shallow_smolvlm]
)
def test_reuse_gives_trls_own_probabilities_gradients_and_replies(db, tmp_path, save_model):
    import torch

    from training.engine.dapo import Dapo
    from training.engine.policy import Policy
    from training.engine.prompt_reuse import SharingDapo

    release("data", records(2), records(2, first=2, count=2, prompt="A much longer claim"))
    settings = {
        "name": "m",
        "preset": "cpu",
        **save_model(tmp_path / "base"),
        "releases": ["data"],
        "held_out": 2,
        "rollouts": 2,
        "micro_batch": 8,
        "max_reply_tokens": 4,
        "precision": "float32",
        "sampling_rounds": 1,
    }
    examples = gathering.gather(Config.of(settings)).train
    folder = Folder(tmp_path)
    outcomes = []
    folder.images.mkdir()
    for digest in {digest for example in examples for digest in example.images}:
        folder.image(digest).write_bytes(image_store.read(digest))
    for kind in Dapo, SharingDapo:
        torch.manual_seed(0)
        policy = Policy(Config.of(settings | {"reuse": kind is SharingDapo}), folder, tmp_path / "cache")
        trainer = kind(policy, ExampleSampler(examples, {}))
        trainer.model.train()
        trainer.current_gradient_accumulation_steps = 1
        if kind is Dapo:
            batch = trainer._generate_and_score_completions([{"turn": n // 2} for n in range(8)])
            batch["advantages"] = torch.randn(8)
            batch["old_per_token_logps"] = torch.full((8, 4), -10.0)
        loss = trainer._compute_loss(trainer.model, batch)
        loss.backward()
        gradient = torch.cat([p.grad.flatten() for p in trainer.model.parameters() if p.grad is not None])
        trainer.temperature = trainer.generation_config.temperature = 1e-5
        outcomes.append((loss.item(), gradient, trainer.draw(examples[:4])[0]))
    (loss, gradient, replies), (same_loss, same_gradient, same_replies) = outcomes
    assert same_loss == pytest.approx(loss, rel=1e-3) and same_replies == replies
    assert (same_gradient - gradient).norm() < 1e-3 * gradient.norm()
