"""Upload images, score a function of your own on them, and get rewards from a registered model.

export VIVER_URL=http://127.0.0.1:8000 VIVER_TOKEN=...
python score_and_reward.py MODEL
"""

import sys

from PIL import Image, ImageColor, ImageDraw

from viver import Client
from viver.client import Sample

COLOURS = ["red", "green", "blue", "yellow"]


def square(colour: str) -> Image.Image:
    picture = Image.new("RGB", (96, 96), "grey")
    ImageDraw.Draw(picture).rectangle((32, 32, 64, 64), fill=colour)
    return picture


def looks_at_the_middle(sample: Sample) -> bool:
    """A verifier can give a bool, a score from 0 to 1, or a model's reply as text."""
    named = next(colour for colour in COLOURS if colour in sample.prompt)
    return sample.images[0].getpixel((48, 48)) == ImageColor.getrgb(named)


samples = []
for colour, other in zip(COLOURS, reversed(COLOURS), strict=True):
    shared = {"task": "attribute", "pair": colour, "images": [square(colour)]}
    samples.append(shared | {"prompt": f"A {colour} square.", "answer": True})
    samples.append(
        shared | {"prompt": f"A {other} square.", "answer": False, "explanation": f"It is {colour}."}
    )

viver = Client()
viver.add_samples("squares", samples)
viver.freeze("squares-1", "squares")

score = viver.evaluate("squares-1", looks_at_the_middle, name="middle pixel")
print("Accuracy:", score.overall)

rewards = viver.reward(sys.argv[1], "A red square.", [square("red"), square("blue")])
print("Rewards:", rewards)
