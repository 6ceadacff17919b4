"""Asking about claims in the way that gives the model's score, which may take several calls for each.

The replies to one claim are joined into one `Reply`. `verifier.read` gives its verdict and its score.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from inference import verifier
from inference.chat import Reply, Request
from inference.spec import Spec
from inference.verdicts import checklists, prompts
from inference.verdicts.parsing import Check
from inference.verifier import Claim

SAMPLING_TEMPERATURE = 1.0  # for a model whose own is 0, at which every sample would be the same


class Plan(NamedTuple):
    requests: list[Request]
    join: Callable[[list[Reply]], Reply]


def spec_to_ask(spec: Spec) -> Spec:
    if spec.score == "samples" and spec.temperature == 0:
        return spec.changed(temperature=SAMPLING_TEMPERATURE)
    return spec


def plan(spec: Spec, claim: Claim, *, brief: bool) -> Plan:
    """With `brief`, nobody needs an explanation, so a local model may stop at its verdict."""
    if spec.score == "checklist" and spec.reply_style == "yes-no":
        return _check_by_check(spec, claim)
    if spec.score == "checklist":
        request = verifier.request_for(spec, claim)
        return Plan([request], lambda replies: _with_count_of_checks(spec, replies[0], len(claim.checks)))
    request = replace(verifier.request_for(spec, claim), stops_at_verdict=brief)
    if spec.score == "samples":
        return Plan([request] * spec.score_samples, lambda replies: _share_of_samples(spec, replies))
    return Plan([request], lambda replies: replies[0])


def join_all(plans: Sequence[Plan], outcomes: Sequence[Reply | Exception]) -> list[Reply | Exception]:
    """An outcome for each plan, from those of all their requests. One failed request fails its plan."""
    remaining = iter(outcomes)
    joined: list[Reply | Exception] = []
    for each in plans:
        own = replies_or_error(list(islice(remaining, len(each.requests))))
        joined.append(own if isinstance(own, Exception) else each.join(own))
    return joined


def replies_or_error(outcomes: Sequence[Reply | Exception]) -> list[Reply] | Exception:
    """All the replies or, if any request failed, the first error."""
    errors = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
    return errors[0] if errors else [outcome for outcome in outcomes if isinstance(outcome, Reply)]


def with_usage_of(replies: Sequence[Reply], shown: Reply) -> Reply:
    """The reply that stands for several, with the tokens and time of them all."""

    def total(counts: list[int | None]) -> int | None:
        return None if None in counts else sum(count or 0 for count in counts)

    return replace(
        shown,
        input_tokens=total([reply.input_tokens for reply in replies]),
        output_tokens=total([reply.output_tokens for reply in replies]),
        seconds=sum(reply.seconds for reply in replies),
        calls=sum(reply.calls for reply in replies),
    )


def majority_place(answers: Sequence[bool | None]) -> int:
    """Where the commonest verdict first stands. A tie goes to the first, and no verdict at all gives 0."""
    given = [answer for answer in answers if answer is not None]
    return answers.index(max(given, key=given.count)) if given else 0


def _answer(spec: Spec, reply: Reply) -> bool | None:
    return verifier.read(spec, reply, size=(1, 1)).answer  # regions are not used, so any size will do


def _share_of_samples(spec: Spec, replies: list[Reply]) -> Reply:
    answers = [_answer(spec, reply) for reply in replies]
    shown = with_usage_of(replies, replies[majority_place(answers)])
    readable = len(answers) - answers.count(None)
    if not readable:
        return shown
    note = f"{answers.count(True)} of {readable} sampled replies said true."
    if readable < len(answers):
        note += f" {len(answers) - readable} more had no verdict."
    return replace(shown, score=answers.count(True) / readable).with_note(note)


def _with_count_of_checks(spec: Spec, reply: Reply, asked: int) -> Reply:
    answered = len(verifier.read(spec, reply, size=(1, 1)).checks)
    if asked and answered != asked:
        return reply.with_note(f"It answered {answered} checks, where {asked} were asked.")
    return reply


def _check_by_check(spec: Spec, claim: Claim) -> Plan:
    checks = list(claim.checks)
    if not checks and claim.is_caption:
        checks = checklists.clauses(claim.prompt)
    questions = [checklists.question_for_one(check, len(claim.images)) for check in checks]
    if not checks:  # only a caption can be split by rule
        checks = [prompts.without_format(claim.question)]
        questions = [f"{checks[0]} {prompts.YES_NO_FORMAT}"]

    def join(replies: list[Reply]) -> Reply:
        answered = []
        for check, reply in zip(checks, replies, strict=True):
            verdict = verifier.read(spec, reply, size=(1, 1))
            if verdict.answer is None:
                return with_usage_of(replies, reply).with_note(f'This was its reply to "{check}".')
            answered.append(Check(check, verdict.answer, verdict.explanation))
        joined = replace(
            replies[0], text=checklists.as_one_reply(answered), reasoning="", finish_reason="stop"
        )
        return with_usage_of(replies, joined).with_note("Viver joined its replies to the single checks.")

    requests = [verifier.as_sent(spec, verifier.with_thinking(spec, text), claim) for text in questions]
    return Plan([replace(request, stops_at_verdict=True) for request in requests], join)
