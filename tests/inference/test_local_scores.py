"""Scores from the transformers back end, on real architectures with random weights."""

from dataclasses import replace

import pytest

from inference import backends, verifier
from inference.backends import local
from inference.spec import Spec
from tests.inference.drawings import circle
from viver.images import pixels

pytestmark = [pytest.mark.real_model, pytest.mark.random_model]

WORDS = ["Yes,", "No,"]


def favour_verdicts(folder):
    """Give the checkpoint a token for each verdict, and make one of them always the likeliest."""
    import torch
    from transformers import AutoModelForImageTextToText, AutoProcessor

    processor = AutoProcessor.from_pretrained(folder)
    processor.tokenizer.add_tokens(WORDS)
    processor.save_pretrained(folder)
    model = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)
    torch.manual_seed(0)
    model.resize_token_embeddings(len(processor.tokenizer), mean_resizing=False)
    with torch.no_grad():
        model.lm_head.weight[:-2] = 0
        model.lm_head.weight[-2] *= 0.3
        model.lm_head.weight[-1] = -model.lm_head.weight[-2]
    model.save_pretrained(folder)
    return processor, model


@pytest.fixture(scope="module", params=["save", "save_smolvlm"])
def checkpoint(request, tmp_path_factory):
    from tests.inference import random_model

    savers = {"save": random_model.save, "save_smolvlm": random_model.save_smolvlm}
    folder = savers[request.param](tmp_path_factory.mktemp("model"))
    settings = {"score": "logprobs", "template": "plain", "reply_style": "yes-no", "max_tokens": 6}
    yield Spec.of({"backend": "transformers", "model": folder, **settings}), *favour_verdicts(folder)
    local.unload()


def requests_for(spec, *cases):
    return [
        verifier.request_for(spec, verifier.about_prompt(spec, prompt, [circle(colour)]))
        for colour, prompt in cases
    ]


def plain_score(processor, model, request):
    content = [
        {"type": "image", "image": pixels.decode(request.images[0])},
        {"type": "text", "text": request.text},
    ]
    inputs = processor.apply_chat_template(
        [{"role": "user", "content": content}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )
    return model(**inputs).logits[0, -1, -2:].softmax(0)[0].item()


def test_a_batchs_scores_are_those_of_single_forward_passes(checkpoint):
    spec, processor, model = checkpoint
    requests = requests_for(
        spec, ("red", "a red circle"), ("red", "a cat"), ("blue", "a long, thin red circle")
    )
    expected = [plain_score(processor, model, request) for request in requests]
    assert max(expected) - min(expected) > 0.01
    for temperature in (0, 0.3):
        replies = backends.connect(spec.changed(temperature=temperature)).ask(requests)
        scored = [(reply.score, score) for reply, score in zip(replies, expected, strict=True) if reply.score]
        assert [ours for ours, _ in scored] == pytest.approx([score for _, score in scored], abs=1e-3)
        assert temperature or len(scored) == len(requests)


def test_only_a_request_that_allows_it_stops_at_its_verdict(checkpoint):
    spec, _, _ = checkpoint
    [whole] = requests_for(spec, ("red", "a cat"))
    stopped, full = backends.connect(spec).ask([replace(whole, stops_at_verdict=True), whole])
    assert (stopped.output_tokens, stopped.finish_reason, full.output_tokens) == (1, "stop", 6)
    assert stopped.text in WORDS and stopped.score == pytest.approx(full.score)


def test_an_image_is_encoded_once_for_all_its_questions(checkpoint):
    spec, _, _ = checkpoint
    chat = backends.connect(spec)
    chat.prepare()
    inner = local.LARGE.peek(spec).model.base_model
    encoder = inner.visual if hasattr(inner, "visual") else inner.vision_model
    sizes = []
    hook = encoder.register_forward_hook(
        lambda module, given, output: sizes.append(len(output.last_hidden_state))
    )
    chat.ask(requests_for(spec, ("green", "a cat")))
    chat.ask(requests_for(spec, ("green", "a dog"), ("yellow", "a cat"), ("yellow", "a dog")))
    chat.ask(requests_for(spec, ("yellow", "a hen"), ("green", "a hen")))
    hook.remove()
    assert sizes == [sizes[0], sizes[0]]
