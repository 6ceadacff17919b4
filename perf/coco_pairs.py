"""Pairs of a true and a false caption on COCO's photographs (cocodataset.org), made from its labels."""

import json
import random
from collections import defaultdict
from pathlib import Path
from typing import Any


def rows(coco: Path, photographs: int) -> list[dict[str, Any]]:
    """The true caption names the largest object. The false one names another photograph's largest."""
    labels = json.loads(next(coco.glob("instances_*.json")).read_text())
    names = {category["id"]: category["name"] for category in labels["categories"]}
    objects = defaultdict(list)
    for label in sorted(labels["annotations"], key=lambda label: -label["area"]):
        objects[label["image_id"]].append(names[label["category_id"]])
    largest = [present[0] for present in objects.values()]
    chance = random.Random(0)
    found = []
    for image in [image for image in labels["images"] if image["id"] in objects][:photographs]:
        present = objects[image["id"]]
        absent = chance.choice([name for name in largest if name not in present])
        shared = {
            "task": "object",
            "pair": str(image["id"]),
            "images": [str(next(coco.rglob(image["file_name"])))],
        }
        found.append(shared | {"id": f"{image['id']}t", "prompt": _caption(present[0]), "answer": True})
        false = {"id": f"{image['id']}f", "prompt": _caption(absent), "answer": False}
        found.append(shared | false | {"explanation": f"There is no {absent}."})
    return found


def _caption(name: str) -> str:
    return f"an {name}" if name[0] in "aeiou" else f"a {name}"
