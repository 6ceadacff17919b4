"""The presets, held to their authors' values, and the follow-ups' rewards."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from tests.training.support import SMALL, records, release
from training.config import Config
from training.data import gathering
from training.presets import AS_IN_0_2
from training.verl import export
from viver.errors import ViverError
from viver.images import image_store

# From examples/config.yaml and examples/qwen2_5_vl_7b_dapo.sh in Cominclip/OmniVerifier.
AUTHORS = {
    "base": "Qwen/Qwen2.5-VL-7B-Instruct",
    "prompts": 256,
    "mini_batch": 128,
    "rollouts": 5,
    "temperature": 1.0,
    "learning_rate": 1e-6,
    "weight_decay": 0.01,
    "clip": (0.2, 0.28, 3.0),
    "has_kl": False,
    "pixels": {"min_pixels": 262_144, "max_pixels": 4_194_304},
    "tokens": (6143, 2048),
    "punishes_length": False,
    "filters_groups": False,
}


def test_verl_gets_the_authors_values():
    found = export.settings(Config.of({"name": "m", "engine": "verl"}), 28_000)
    data, (model, actor, rollout) = found["data"], found["actor_rollout_ref"].values()
    assert "freeze" not in json.dumps(found)
    assert {
        "base": model["path"],
        "prompts": data["train_batch_size"],
        "mini_batch": actor["ppo_mini_batch_size"],
        "rollouts": rollout["n"],
        "temperature": rollout["temperature"],
        "learning_rate": actor["optim"]["lr"],
        "weight_decay": actor["optim"]["weight_decay"],
        "clip": (actor["clip_ratio_low"], actor["clip_ratio_high"], actor["clip_ratio_c"]),
        "has_kl": actor["use_kl_loss"] or found["algorithm"]["use_kl_in_reward"],
        "pixels": data["mm_processor_kwargs"],
        "tokens": (data["max_prompt_length"], data["max_response_length"]),
        "punishes_length": found["reward"]["reward_kwargs"]["overlong_buffer_cfg"]["enable"],
        "filters_groups": found["algorithm"]["filter_groups"]["enable"],
    } == AUTHORS


@pytest.mark.real_model
@pytest.mark.random_model
def test_trl_gets_the_authors_values(tmp_path):
    from PIL import Image

    from tests.inference import random_model
    from training.data.examples import Example, ExampleSampler
    from training.engine.dapo import Dapo
    from training.engine.policy import Policy
    from training.trainings.engine_folder import Folder

    config = Config.of({"name": "m", "vllm": False})
    policy = Policy(
        config.model_copy(update={"base": random_model.save(tmp_path)}), Folder(tmp_path), tmp_path
    )
    trainer = Dapo(policy, ExampleSampler([Example("a", "a", "object", "", "", [], True, [])], {}))
    args = trainer.args
    size = policy.processor.image_processor.size
    assert all(weight.requires_grad for weight in policy.model.parameters())
    assert policy.inputs([policy.message("", [Image.new("RGB", (64, 64))])])["image_grid_thw"].prod() == 38**2
    assert {
        "base": config.base,
        "prompts": args.generation_batch_size // args.num_generations,
        "mini_batch": args.gradient_accumulation_steps * args.per_device_train_batch_size // 5,
        "rollouts": args.num_generations,
        "temperature": args.temperature,
        "learning_rate": args.learning_rate,
        "weight_decay": args.weight_decay,
        "clip": (args.epsilon, args.epsilon_high, args.delta),
        "has_kl": bool(args.beta),
        "pixels": {"min_pixels": size["shortest_edge"], "max_pixels": size["longest_edge"]},
        "tokens": (args.vllm_max_model_length - args.max_completion_length, args.max_completion_length),
        "punishes_length": any(trainer.overlong([[0] * 2048])),
        "filters_groups": config.sampling_rounds > 1,
    } == AUTHORS


def test_a_training_of_0_2_keeps_its_own_settings():
    settings = Config.of({"name": "m"}).model_dump(exclude={*AS_IN_0_2, "reward"})
    settings |= {"processor": {}, "overlong_tokens": 512, "vllm_memory": 0.3}
    kept = Config.stored(settings)
    assert (kept.train_vision, kept.weight_decay, kept.clip_dual, kept.overlong_tokens) == (False, 0, 0, 512)
    assert Config.stored(settings | {"processor": {"max_pixels": 3136}}).vllm is False
    assert Config.stored(settings | {"engine": "verl"}).weight_decay == 0.01


@pytest.mark.parametrize(
    ("settings", "trains_vision"),
    [({"lora_rank": 8}, False), ({"preset": "24gb", "lora_rank": 0, "engine": "verl"}, True)],
)
def test_a_config_of_0_2_is_still_valid(settings, trains_vision):
    assert Config.of({"name": "m"} | settings).train_vision is trains_vision


def exported(tmp_path, preset):
    """The rows for verl, and what its copy of the reward gives for a reply to one."""
    config = Config.of(SMALL | {"preset": preset, "engine": "verl"})
    export.write(tmp_path, config, *gathering.gather(config)[:2], image_store.read)
    module = {}
    exec((tmp_path / "reward.py").read_text(), module)
    rows = []
    for row in pq.read_table(tmp_path / "train.parquet").to_pylist():
        truth = row["reward_model"]["ground_truth"]

        def reward(reply, truth=truth, extra=row["extra_info"]):
            return round(module["compute_score"]("", reply, truth, extra)["score"], 6)

        rows.append(SimpleNamespace(**row["extra_info"], text=row["prompt"][0]["content"], reward=reward))
    assert {row["extra_info"]["goal"] for row in pq.read_table(tmp_path / "test.parquet").to_pylist()} == {
        "verdict"
    }
    return rows


def false_at(box):
    return f'<think>Hm.</think>{{"answer": false, "bbox": {box}}}'


def test_under_the_joint_reward_a_false_verdict_needs_its_box(db, tmp_path):
    release()
    rows = exported(tmp_path, "m1-joint")
    false = next(row for row in rows if row.goal == "joint")
    true = next(row for row in rows if row.goal == "verdict")
    assert len(rows) == 12 and all('"bbox"' in row.text for row in rows)
    assert [false.reward(false_at(box)) for box in ([100, 200, 500, 400], [100, 200, 500, 350])] == [1, 0.1]
    assert true.reward('<think>Hm.</think>{"answer": true}') == 1


def test_under_the_decoupled_reward_the_box_is_a_question_of_its_own(db, tmp_path):
    release()
    rows = exported(tmp_path, "m1-decoupled")
    boxes = [row for row in rows if row.goal == "box"]
    verdict = next(row for row in rows if row.goal == "verdict" and "jug" in row.text)
    assert (len(rows), len(boxes)) == (18, 6) and "The answer is false." in boxes[0].text
    assert [boxes[0].reward(false_at(box)) for box in ([100, 200, 500, 500], [0, 0, 9, 9])] == [1, 0.1]
    assert verdict.reward(false_at([0, 0, 9, 9])) == 1 and "bbox" not in verdict.text


def checklist_reply(*answers):
    rows = [{"id": 1, "question": "Q?", "answer": str(answer), "explanation": ""} for answer in answers]
    return json.dumps({"sub_questions": rows, "global_score": sum(answers) / len(answers)})


def test_the_graded_reward_falls_with_the_distance_from_the_true_score(db, tmp_path):
    def graded(record):
        if record.content.answer:
            return replace(record, meta={"global_score": "0.9"})
        checks = ["A jug?", "A table?", "A wall?", "A lamp?"]
        return replace(
            record, content=record.content.changed(checklist=checks, explanation='Failed: "A jug?"')
        )

    release("data", map(graded, records(8)))
    rows = exported(tmp_path, "c1")
    scored = {row.score: row for row in rows if row.goal == "score"}
    verdict = next(row for row in rows if row.goal == "verdict" and "jug" in row.text)
    assert set(scored) == {0.9, 0.75} and not any("<think>" in row.text for row in rows)
    replies = [checklist_reply(True, True, True, False), checklist_reply(True, False), '{"answer": false}']
    assert list(map(scored[0.75].reward, replies)) == [1, 0.775, 0]
    assert [verdict.reward(reply) for reply in ('{"answer": "False"}', 'So: {"answer": false}')] == [1, 0.9]


def test_a_reward_with_nothing_to_work_on_is_refused(db):
    release()
    with pytest.raises(ViverError, match="needs samples with a checklist"):
        gathering.gather(Config.of(SMALL | {"preset": "c1"}))
