"""A model as a verifier: a question and its images go in, and a verdict comes out.

chat = backends.connect(spec)
reply = chat.ask_one(verifier.request(spec, question, [png]))
verdict = verifier.read(spec, reply, size=(width, height))
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from inference.chat import Reply, Request
from inference.spec import Spec
from inference.verdicts import boxes, checklists, parsing, prompts, wording
from inference.verdicts.parsing import Parser, Verdict

MAX_IMAGES = 8
EDIT_LABELS = ("Initial image:", "Generated image:", "Reference image:")


@dataclass(frozen=True)
class Claim:
    """What a verifier is asked about. The model's settings decide the words that are sent."""

    question: str  # in the usual words, with the reply format
    images: Sequence[bytes] = ()
    prompt: str = ""
    is_caption: bool = False  # whether the question asks only if the images show the prompt
    checks: Sequence[str] = ()  # its own checklist
    labels: Sequence[str] = ()  # what each image is


def about_prompt(spec: Spec, prompt: str, images: Sequence[bytes], checks: Sequence[str] = ()) -> Claim:
    """That the images show the prompt."""
    return Claim(question(spec, prompt, len(images)), images, prompt, is_caption=True, checks=checks)


def about_edit(spec: Spec, instruction: str, images: Sequence[bytes], checks: Sequence[str] = ()) -> Claim:
    """That an edit is right. `images` are the initial one, the generated one and perhaps a reference."""
    ask = "Is the generated image the initial image with this edit made, and with nothing else changed?"
    if len(images) == len(EDIT_LABELS):
        ask += " The reference image shows a right result."
    asked = f"Edit: {instruction}\n\n{ask}\n\n{prompts.JSON_FORMAT}"
    return Claim(asked, images, instruction, checks=checks, labels=EDIT_LABELS[: len(images)])


def question(spec: Spec, prompt: str, images: int = 1) -> str:
    """The question for a prompt that belongs to no task. It also asks how to repair the image."""
    reply_format = prompts.repair_format(spec.box_scale)
    if images == 1:
        subject = "Does the image"
    else:
        subject = "Do the images, in order,"
        reply_format += " It lies in the first image."
    ask = f"{subject} show everything that the prompt describes?"
    return f"Prompt: {prompt}\n\n{ask}\n\n{reply_format}"


def request(spec: Spec, question: str, images: Sequence[bytes]) -> Request:
    """For one verdict on `question`: word for word, unless the spec asks for yes or no, or for thinking."""
    claim = Claim(question, images)
    return as_sent(spec, words_for(spec, claim), claim)


def request_for(spec: Spec, claim: Claim) -> Request:
    """For a claim, in the model's template. A model that scores by checklist is asked for one."""
    if spec.score == "checklist" and spec.reply_style == "json":
        claim = replace(claim, question=checklists.question_for_all(claim.question, claim.checks))
    return as_sent(spec, words_for(spec, claim), claim)


def words_for(spec: Spec, claim: Claim) -> str:
    """A template that needs a prompt is passed over for a claim that has none."""
    bare = prompts.without_format(claim.question)
    usual = f"{bare} {prompts.YES_NO_FORMAT}" if spec.reply_style == "yes-no" else claim.question
    used = wording.placeholders(spec.template)
    if spec.template == wording.PLAIN and claim.is_caption:
        words = wording.plainly(claim.prompt, len(claim.images))
    elif used and (claim.prompt or "prompt" not in used):
        words = wording.filled_in(spec.template, {"prompt": claim.prompt, "question": bare, "content": usual})
        if "<think" in spec.template:  # it has an instruction of its own
            return words
    else:
        words = usual
    return with_thinking(spec, words)


def with_thinking(spec: Spec, words: str) -> str:
    return f"{words}\n\n{prompts.THINK_FIRST}" if spec.think else words


def as_sent(spec: Spec, words: str, claim: Claim) -> Request:
    """The request that asks for a verdict on the claim's images in exactly these words."""
    return Request(
        words,
        claim.images,
        system=spec.system_prompt,
        labels=claim.labels,
        wants_probability=spec.score == "logprobs",
    )


def read(spec: Spec, reply: Reply, *, size: tuple[int, int], parser: Parser = "standard") -> Verdict:
    """The verdict, with its regions in pixels of an image of `size`. It asks no model."""
    # A chat template may write the opening tag itself. So if a model that was told to think is cut off,
    # its text counts as thinking even though it has no opening tag.
    began_thinking = spec.think and reply.ended_early and not reply.reasoning and parser == "standard"
    text = f"<think>{reply.text}" if began_thinking else reply.text
    extent = boxes.extent(spec.box_scale, reply.first_size_sent or size)
    verdict = parsing.parse(
        text,
        parser=parser,
        style=spec.reply_style,
        cut_off=reply.ended_early,
        reasoning=reply.reasoning,
        extent=extent,
        y_first=spec.box_scale == "0-1000-yx",
    )
    if verdict.answer is None and reply.is_filtered:
        return Verdict(problem="The server's content filter stopped the reply.")
    if verdict.answer is None and reply.is_refused:
        return Verdict(problem=f"The model refused: {(reply.refusal or reply.text)[:300]}")
    if verdict.answer is not None and reply.score is not None:
        verdict = replace(verdict, score=reply.score)
    if verdict.score is not None and spec.threshold is not None:
        verdict = replace(verdict, answer=verdict.score >= spec.threshold)
    return replace(
        verdict, regions=boxes.in_pixels(verdict.regions, spec.box_scale, size, reply.first_size_sent)
    )


def needs_only_verdict(spec: Spec) -> bool:
    """Whether nothing is lost if a reply ends at its verdict. JSON goes on to an explanation and a box."""
    return spec.score == "logprobs" and spec.reply_style == "yes-no"


def pass_score(spec: Spec, verdict: Verdict) -> float | None:
    """The model's score, or 1 and 0 if it is set to have none. A score that failed to come is None."""
    if verdict.score is not None or verdict.answer is None or spec.score != "none":
        return verdict.score
    return float(verdict.answer)


def why_unscored(verdict: Verdict, reply: Reply) -> str:
    """For a verdict whose `pass_score` is None."""
    return verdict.problem or reply.note or "The reply has a verdict, but no checklist to give it a score."
