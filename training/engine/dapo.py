"""TRL's trainer, with dynamic sampling in front of it."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from accelerate.utils import gather_object
from datasets import Dataset
from trl import GRPOTrainer
from trl.rewards import get_soft_overlong_punishment

from training import rewards
from training.data.examples import Example, ExampleSampler
from training.engine import arguments, dynamic_sampling, vllm_prompts
from training.engine.dynamic_sampling import Group, Rollout
from training.engine.policy import Policy


def reward(earned: list[float], **_: Any) -> list[float]:
    """TRL's reward function. The replies are already scored, so it hands back their column `earned`."""
    return earned


class Dapo(GRPOTrainer):
    """Replies are drawn and scored here. TRL is then handed the kept ones, as if it had drawn them."""

    def __init__(self, policy: Policy, sampler: ExampleSampler) -> None:
        config = policy.config
        self.policy = policy
        self.sampler = sampler
        self.order = list(islice(sampler.stream(config.seed), config.steps * config.prompts))
        self.overlong = get_soft_overlong_punishment(config.max_reply_tokens, config.overlong_tokens)
        self.kept: list[Group] = []
        self.drawn: list[Group] = []
        # TRL's dataset holds only positions in `order`, so that TRL keeps track of where a resumed run is.
        positions = Dataset.from_dict({"prompt": [""] * len(self.order), "turn": range(len(self.order))})
        super().__init__(
            policy.model, reward, arguments.dapo(policy), positions, processing_class=policy.processor
        )
        if self.use_vllm:
            self.vllm_generation.llm = vllm_prompts.CheckedEngine(self.vllm_generation.llm, config.processor)

    def _load_from_checkpoint(self, *arguments: Any, **options: Any) -> None:
        """Load only an adapter. `Policy` has loaded full weights, as TRL would skip Qwen's renamed keys."""
        if self.policy.config.lora_rank:
            super()._load_from_checkpoint(*arguments, **options)

    def draw(self, examples: Sequence[Example]) -> tuple[list[list[int]], Any]:
        """The tokens of every reply to every example, and their log probabilities if vLLM drew them."""
        messages = self.policy.messages(examples)
        if self.use_vllm:
            tokenized = self._tokenize_for_vllm(messages)
        else:
            tokenized = self._tokenize_prompts(self._repeated(messages))
        replies, logprobs, _ = super()._generate_single_turn(*tokenized, self.num_generations)
        return replies, logprobs

    def _repeated(self, rows: Sequence[Any]) -> list[Any]:
        return [row for row in rows for _ in range(self.num_generations)]

    def _tokenize_for_vllm(self, messages: Sequence[Any]) -> tuple[list[Any], list[Any], dict[str, Any]]:
        expected, images, _ = self._tokenize_prompts(messages)
        self.vllm_generation.llm.expected = self._repeated(expected)
        prompts = [vllm_prompts.unexpanded(self.policy, message) for message in messages]
        return self._repeated(prompts), self._repeated(images), {}

    def _roll_out(self, examples: Sequence[Example]) -> list[Group]:
        """A group of scored replies for each example."""
        if self.use_vllm:
            return self._roll_out_together(examples)
        at_once = max(1, self.policy.config.replies_at_once // self.num_generations)
        groups = []
        for start in range(0, len(examples), at_once):
            groups += self._roll_out_together(examples[start : start + at_once])
        return groups

    def _roll_out_together(self, examples: Sequence[Example]) -> list[Group]:
        replies, logprobs = self.draw(examples)
        penalties = self.overlong(replies)
        groups = []
        for number, example in enumerate(examples):
            first = number * self.num_generations
            rollouts = [
                self._score(example, replies[row], logprobs[row] if logprobs else None, penalties[row])
                for row in range(first, first + self.num_generations)
            ]
            groups.append(Group(example, rollouts))
        return groups

    def _score(self, example: Example, tokens: list[int], logprobs: Any, overlong: float) -> Rollout:
        text = self.policy.decode(tokens)
        cut_off = tokens[-1] not in self.eos_token_ids
        earned = rewards.earned(
            text,
            example.answer,
            example.regions,
            cut_off=cut_off,
            goal=example.goal,
            score=example.score,
            thinks=self.policy.config.thinks,
            style=self.policy.config.reply_style,
        )
        total = earned.total(self.policy.config.region_reward) + overlong
        return Rollout(text, tokens, logprobs, earned, overlong, total)

    def _generate_and_score_completions(self, inputs: list[Any]) -> Any:
        config = self.policy.config
        self.kept, drawn = dynamic_sampling.sample(
            [self.order[row["turn"]] for row in inputs[:: self.num_generations]],
            self.sampler.stream((config.seed, self.state.global_step, self.accelerator.process_index)),
            self._roll_out,
            rounds=config.sampling_rounds,
            agree=lambda lacking: max(gather_object([lacking])),
        )
        self.drawn = gather_object(drawn)
        rows = []
        for example, rollouts in self.kept:
            row = {"prompt": self.policy.prompt(example), "images": self.policy.pictures(example)}
            rows += [row | {"earned": rollout.reward} for rollout in rollouts]
        return super()._generate_and_score_completions(rows)

    def _generate_single_turn(self, *_: Any, **__: Any) -> Any:
        """TRL calls this to draw replies, and gets those that were kept."""
        rollouts = [rollout for group in self.kept for rollout in group.rollouts]
        logprobs = [rollout.logprobs for rollout in rollouts] if self.use_vllm else None
        return [rollout.tokens for rollout in rollouts], logprobs, None
