"""Answering the held-out samples as evaluation would: greedily, and with its parser."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from accelerate.utils import gather_object
from trl.models.utils import unwrap_model_for_generation

from inference import verifier
from inference.chat import Reply
from training.data.examples import Example
from training.engine.dapo import Dapo
from training.engine.measures import Answer
from training.engine.policy import Policy

BEFORE_VERDICT = re.compile(r"""answer["']?\s*:\s*["']?\Z""", re.I)
TOKENS_BEFORE_VERDICT = 12  # that are searched for the pattern above


class Odds:
    """A logits processor that changes nothing, and notes the log odds of true at every place."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.noted: list[Any] = []
        self.is_one_word = policy.config.reply_style == "yes-no"
        self.true = self._first_tokens(["Yes", "yes"] if self.is_one_word else ["true"])
        self.false = self._first_tokens(["No", "no"] if self.is_one_word else ["false"])

    def _first_tokens(self, words: Sequence[str]) -> list[int]:
        """The tokens that begin the words, with and without a space before them."""
        tokenizer = self.policy.tokenizer
        spellings = [*words, *(f" {word}" for word in words)]
        firsts = {tokenizer.encode(spelling, add_special_tokens=False)[0] for spelling in spellings}
        return sorted(token for token in firsts if tokenizer.decode(token).strip())

    def __call__(self, _: Any, logits: Any) -> Any:
        self.noted.append(logits[:, self.true].logsumexp(1) - logits[:, self.false].logsumexp(1))
        return logits

    def at_verdict(self, row: int, tokens: list[int]) -> float:
        if self.is_one_word:
            return float(self.noted[0][row])
        for place in reversed(range(len(tokens))):
            is_word = tokens[place] in self.true or tokens[place] in self.false
            before = tokens[max(0, place - TOKENS_BEFORE_VERDICT) : place]
            if is_word and BEFORE_VERDICT.search(self.policy.decode(before)):
                return float(self.noted[place][row])
        return 0.0


def answers(trainer: Dapo, held: Sequence[Example]) -> list[Answer]:
    accelerator = trainer.accelerator
    config = trainer.policy.config
    at_once = min(16 if config.reuse else 1024, config.replies_at_once)
    # Sharded weights need equally many calls from each process, so the first sample fills any gap.
    gap = -len(held) % accelerator.num_processes
    padded = list(held) + [held[0]] * gap
    mine = padded[accelerator.process_index :: accelerator.num_processes]
    found = []
    with unwrap_model_for_generation(trainer.model_wrapped, accelerator) as model, torch.no_grad():
        model.eval()
        for start in range(0, len(mine), at_once):
            found += _ask(trainer, model, mine[start : start + at_once])
        model.train()
    return sorted({answer.key: answer for answer in gather_object(found)}.values())


def _ask(trainer: Dapo, model: Any, examples: Sequence[Example]) -> list[Answer]:
    policy = trainer.policy
    odds = Odds(policy)
    inputs = policy.inputs(policy.messages(examples))
    with trainer.accelerator.autocast():
        generated = model.generate(
            **inputs.to(model.device),
            max_new_tokens=policy.config.max_reply_tokens,
            eos_token_id=trainer.eos_token_ids,
            use_cache=True,
            do_sample=False,
            logits_processor=[odds],
        )
    replies = generated[:, inputs["input_ids"].shape[1] :].tolist()
    found = []
    for row, (example, tokens) in enumerate(zip(examples, replies, strict=True)):
        end = next((place for place, token in enumerate(tokens) if token in trainer.eos_token_ids), None)
        reply = Reply(policy.decode(tokens[:end]), finish_reason="length" if end is None else "stop")
        answer = verifier.read(policy.config.spec("trained"), reply, size=(1, 1)).answer
        log_odds = odds.at_verdict(row, tokens[:end])
        found.append(
            Answer(example.key, example.pair, example.task, example.answer, answer, log_odds, reply.gap)
        )
    return found
