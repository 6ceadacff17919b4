"""The engine relies on private methods of TRL's trainer. These tests fail if a release changes them.

Python does not complain about an override whose original was renamed: it is just never called, and
training goes on without it. So the engine runs here in the test's own process, where calls can be seen.
"""

import functools
import inspect
from collections import defaultdict
from pathlib import Path

import pytest

from tests.training.support import records, release
from training.config import Config
from training.data import gathering
from training.trainings.engine_folder import Folder
from viver.images import image_store

pytestmark = [pytest.mark.real_model, pytest.mark.random_model]

DAPO_OVERRIDES = {"_generate_and_score_completions", "_generate_single_turn", "_load_from_checkpoint"}
SHARING_OVERRIDES = {"_get_per_token_logps_and_entropies"}
CALLED_WITHOUT_OVERRIDING = {"_tokenize_prompts"}

SETTINGS = {
    "name": "m",
    "releases": ["data"],
    "held_out": 2,
    "prompts": 4,
    "mini_batch": 4,
    "rollouts": 4,
    "micro_batch": 8,
    "max_reply_tokens": 48,
    "overlong_tokens": 24,
    "precision": "float32",
    "learning_rate": 1e-4,
    # A random model earns no reward, and so gets no gradient, until it has learnt the format.
    "warmup_steps": 60,
    "warmup_rate": 1e-2,
    "save_every": 1,
    "save_memory": False,
}


def private_methods(trainer_class):
    """The private methods that the class itself defines."""
    return {
        name
        for name, value in vars(trainer_class).items()
        if inspect.isfunction(value) and name.startswith("_") and not name.startswith("__")
    }


def test_trl_has_each_private_method_that_the_engine_uses():
    from trl import GRPOTrainer

    from training.engine.dapo import Dapo
    from training.engine.prompt_reuse import SharingDapo

    in_trl = set(dir(GRPOTrainer))
    assert private_methods(Dapo) & in_trl == DAPO_OVERRIDES
    assert private_methods(SharingDapo) & in_trl == SHARING_OVERRIDES
    assert in_trl >= CALLED_WITHOUT_OVERRIDING


@pytest.fixture
def called_by(monkeypatch):
    """For each package, the overrides that its code has called."""
    from training.engine.dapo import Dapo
    from training.engine.prompt_reuse import SharingDapo

    calls = defaultdict(set)

    def watch(trainer_class, name):
        method = getattr(trainer_class, name)

        @functools.wraps(method)
        def watched(*arguments, **options):
            calling_module = inspect.currentframe().f_back.f_globals["__name__"]
            calls[calling_module.partition(".")[0]].add(name)
            return method(*arguments, **options)

        monkeypatch.setattr(trainer_class, name, watched)

    for name in DAPO_OVERRIDES:
        watch(Dapo, name)
    for name in SHARING_OVERRIDES:
        watch(SharingDapo, name)
    return calls


def run_engine(folder, **settings):
    """Train until `steps`, from the folder's checkpoint if it has one. Gives the saved weights."""
    from safetensors.torch import load_file

    from training.engine.__main__ import main

    config = Config.of(SETTINGS | settings)
    data = gathering.gather(config)
    folder.images.mkdir(parents=True, exist_ok=True)
    for example in [*data.train, *data.held]:
        for digest in example.images:
            folder.image(digest).write_bytes(image_store.read(digest))
    folder.write_plan(config, data.train, data.held, folder.path / "cache")
    main(folder)
    return load_file(Path(folder.model, "model.safetensors"))


@pytest.mark.parametrize("family", ["qwen", "smolvlm"])
def test_training_and_resuming_call_each_override_and_move_the_weights(db, tmp_path, called_by, family):
    """Qwen trains all its text weights. SmolVLM trains an adapter, and reads each prompt once."""
    from tests.inference import random_model

    if family == "qwen":
        settings = {
            "base": random_model.save(tmp_path / "base"),
            "processor": {"max_pixels": 3136},
            "train_vision": False,
        }
        expected = DAPO_OVERRIDES
    else:
        settings = {"base": random_model.save_smolvlm(tmp_path / "base"), "lora_rank": 16, "reuse": True}
        expected = DAPO_OVERRIDES | SHARING_OVERRIDES
    release("data", records(6))
    folder = Folder(tmp_path / "run")

    before = run_engine(folder, **settings, steps=1)
    before = {name: tensor.clone() for name, tensor in before.items()}  # its file is written again
    after = run_engine(folder, **settings, steps=3)

    # GRPOTrainer inherits `_load_from_checkpoint`, and the code that calls it, from transformers.
    assert called_by["trl"] | called_by["transformers"] == expected
    events, _ = folder.told(0)
    assert [event["step"] for event in events if event["kind"] == "begin"] == [0, 1]
    steps = [event for event in events if event["kind"] == "step"]
    assert [step["step"] for step in steps] == [1, 2, 3]
    assert all(step["figures"]["grad_norm"] > 0 for step in steps)
    # The warm-up is over before the first save, so only the rewards can have moved these.
    moved = {name for name in before if not after[name].equal(before[name])}
    assert moved
    assert not [name for name in moved if "visual" in name or "vision" in name]
    # Two steps move a weight by about twice the learning rate. Losing the checkpoint would move it far more.
    assert max((after[name] - before[name]).abs().max() for name in moved) < 0.01
