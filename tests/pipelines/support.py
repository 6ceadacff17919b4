import json

from PIL import Image, ImageDraw

from pipelines.generation import starting
from pipelines.generation.pair_maker import PairMaker, Recipe
from viver.jobs.runner import Runner

SIZE = (300, 200)
# Category, colour and box.
THINGS = [("cat", "#404040", (20, 30, 90, 110)), ("owl", "#806040", (180, 90, 260, 170))]


def generate(task, pairs, dataset="made", *, stage="accepted", workers=1, by=None, **options):
    job = starting.start(
        Recipe(task, **options), pairs, dataset, stage=stage, workers=workers, by=by, background=False
    )
    return Runner(job, foreground=True).run()


def read(task, path, **options):
    with PairMaker(Recipe(task, data=str(path), **options)) as maker:
        return maker.read(1000)


def photograph(shade=200):
    picture = Image.new("RGB", SIZE, (shade,) * 3)
    for _, colour, (x1, y1, x2, y2) in THINGS:
        ImageDraw.Draw(picture).rectangle((x1, y1, x2 - 1, y2 - 1), colour)
    return picture


def coco(folder, images=1):
    """Writes the photographs, and gives their annotations. Ids begin at 0."""
    whole = {
        "info": {"description": "Pets", "contributor": "A lab"},
        "licenses": [{"id": 0, "name": "CC BY 4.0", "url": "https://licences.example/by"}],
        "categories": [
            {"id": n, "name": thing[0], "supercategory": "animal"} for n, thing in enumerate(THINGS)
        ],
        "images": [],
        "annotations": [],
    }
    (folder / "val").mkdir(exist_ok=True)
    for image in range(images):
        photograph(200 + image).save(folder / f"val/{image}.png")
        whole["images"].append(
            {"id": image, "file_name": f"{image}.png", "width": 300, "height": 200, "license": 0}
        )
        for n, (_, _, (x1, y1, x2, y2)) in enumerate(THINGS):
            shape = {"bbox": [x1, y1, x2 - x1, y2 - y1], "segmentation": [[x1, y1, x2, y1, x2, y2, x1, y2]]}
            whole["annotations"].append({"id": 10 * image + n, "image_id": image, "category_id": n, **shape})
    return whole


def save(folder, whole):
    (folder / "instances.json").write_text(json.dumps(whole))
    return str(folder)
