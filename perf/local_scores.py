"""Scores and time of `viver evaluate` on SmolVLM's real weights, beside a plain transformers loop.

    python -m perf.local_scores COCO_FOLDER [--photographs 80]

It needs the `local` extra. Both are timed as whole processes, from before torch is imported.
"""

import argparse
import json
import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from perf import coco_pairs, harness
from viver.images import pixels

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
MOST_DIFFERENCE = 1e-3
MOST_TIME = 0.65


def plain_loop(rows: list[dict[str, Any]]) -> dict[str, float]:
    """One forward pass a question, as a researcher would write it."""
    import torch
    from transformers import AutoModelForImageTextToText, AutoProcessor

    processor = AutoProcessor.from_pretrained(MODEL, do_image_splitting=False)
    model = AutoModelForImageTextToText.from_pretrained(MODEL, dtype=torch.float32)

    def spellings(word: str) -> list[int]:
        written = [space + form for space in ("", " ") for form in (word, word.title())]
        return [processor.tokenizer.encode(form, add_special_tokens=False)[0] for form in written]

    scores = {}
    for row in rows:
        question = f'Does this image show "{row["prompt"]}"? Answer yes or no.'
        content = [{"type": "image"}, {"type": "text", "text": question}]
        text = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        picture = pixels.decode(Path(row["images"][0]).read_bytes())  # in sRGB, as Viver shows it
        inputs = processor(text=text, images=[picture], return_tensors="pt")
        with torch.inference_mode():
            chances = model(**inputs, logits_to_keep=1).logits[0, -1].softmax(0)
        yes = chances[spellings("yes")].sum()
        scores[row["id"]] = float(yes / (yes + chances[spellings("no")].sum()))
    return scores


def viver(*arguments: object) -> Any:
    command = [harness.VIVER, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--photographs", type=int, default=80)
    given = parser.parse_args()
    rows = coco_pairs.rows(given.coco.resolve(), given.photographs)

    with harness.new_home() as scratch:
        (scratch / "pairs.json").write_text(json.dumps(rows))
        viver("import", scratch / "pairs.json", "--release", "pairs")
        settings = [
            "--score",
            "logprobs",
            "--template",
            "plain",
            "--option",
            'processor={"do_image_splitting": false}',
        ]
        viver("model", "add", "smol", "--backend", "transformers", "--model", MODEL, *settings)
        while any(job["state"] in ("queued", "running") for job in viver("job", "list")["jobs"]):
            time.sleep(1)  # for the release's shortcut report
        started = time.monotonic()
        score = viver("evaluate", "pairs", "--model", "smol")
        ours = time.monotonic() - started
        replies = viver("run", "replies", score["run"], "--limit", len(rows))["replies"]

    started = time.monotonic()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        expected = process.submit(plain_loop, rows).result()
    theirs = time.monotonic() - started

    difference = max(abs(reply["score"] - expected[reply["sample"]["id"]]) for reply in replies)
    print(
        f"{len(rows)} samples. Viver {ours:.0f} s, the loop {theirs:.0f} s: {ours / theirs:.2f} of its time."
    )
    print(f"The largest difference in a score is {difference:.1e}.")
    print(f"Accuracy {score['overall']:.3f}, AUC {score['auc']:.3f}, pair order {score['pair_order']:.3f}.")
    sys.exit(difference > MOST_DIFFERENCE or ours > MOST_TIME * theirs)


if __name__ == "__main__":
    main()
