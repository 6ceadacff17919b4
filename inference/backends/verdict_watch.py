"""Watching a transformers model write, to keep its verdict's probability and to stop it there."""

from collections.abc import Sequence
from typing import Any

import torch

from inference.chat import Request
from inference.verdicts import parsing, probability, thinking
from inference.verdicts.parsing import ReplyStyle

PROMPT_TAIL = 12  # tokens that are searched for a think tag which the chat template has opened


def verdict_tokens(tokenizer: Any) -> dict[int, bool]:
    """Every token of the vocabulary that spells a verdict, with its meaning."""
    spellings = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    meanings = {token: probability.meaning(spelling) for token, spelling in enumerate(spellings)}
    return {token: meaning for token, meaning in meanings.items() if meaning is not None}


class VerdictWatch:
    """Follows one call of `generate`. `note_logits` is a hook on the model, and `has_ended` a criterion."""

    def __init__(
        self,
        tokenizer: Any,
        meanings: dict[int, bool],
        style: ReplyStyle,
        requests: Sequence[Request],
        prompts: Any,
    ) -> None:
        self.tokenizer = tokenizer
        self.meanings = meanings
        self.style = style
        self.requests = requests
        self.prompt_length = prompts.shape[1]
        tails = tokenizer.batch_decode(prompts[:, -PROMPT_TAIL:])
        self.openings = ["<think>" if thinking.split_off_thinking(tail)[0] is None else "" for tail in tails]
        self.stopped_after: dict[
            int, int
        ] = {}  # by row, the length of a reply that was stopped at its verdict
        self._true = [token for token, meaning in meanings.items() if meaning]
        self._false = [token for token, meaning in meanings.items() if not meaning]
        self._log_odds: list[torch.Tensor] = []  # for each step, of each row

    def note_logits(self, model: Any, arguments: Any, output: Any) -> None:
        """These are the model's own, before any temperature or penalty."""
        logits = output.logits[:, -1].float()
        self._log_odds.append(logits[:, self._true].logsumexp(1) - logits[:, self._false].logsumexp(1))

    def has_ended(self, sequences: torch.Tensor, scores: Any, **_: Any) -> torch.Tensor:
        for row, last in enumerate(sequences[:, -1].tolist()):
            if self.requests[row].stops_at_verdict and last in self.meanings:
                written = sequences[row, self.prompt_length :].tolist()
                text = self.openings[row] + self.tokenizer.decode(written, skip_special_tokens=True)
                if parsing.parse(text, style=self.style).answer is not None:
                    self.stopped_after.setdefault(row, len(written))
        ended = [row in self.stopped_after for row in range(len(sequences))]
        return torch.tensor(ended, device=sequences.device)

    def score(self, row: int, written: list[int]) -> float | None:
        pieces = [self.tokenizer.decode([token], skip_special_tokens=True) for token in written]
        place = probability.verdict_place(pieces, self.style)
        if place is None or not (self._true and self._false):
            return None
        return float(self._log_odds[place][row].double().sigmoid())
