"""Pairs that name the colour of a flat shape, rightly or wrongly."""

import math

from PIL import Image, ImageDraw

from pipelines.generators.expert import shapes as expert_shapes
from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, require
from pipelines.generators.scenes.drawing import COLOURS, CORNERS, PLAIN, shared_area


class Shapes(Generator):
    task = "attribute"
    summary = "The colour of a flat shape. Below expert it is a toy, which even a very small model can learn."
    difficulties = DIFFICULTIES

    def draw(self, order: Order) -> Pair:
        if order.is_expert:
            return expert_shapes.draw(order)
        rng = order.rng
        count = order.by_difficulty(1, 2, 3)
        size = rng.randint(384, 512), rng.randint(384, 512)
        grey = rng.randint(190, 255)
        picture = Image.new("RGB", size, (grey, grey, grey))
        names = rng.sample(list(CORNERS), count)
        boxes: list[list[float]] = []
        colours = rng.sample(PLAIN, max(2, count))
        for name, colour in zip(names, colours, strict=False):
            radius = rng.uniform(70, 160) / math.sqrt(count)
            x, y = (rng.uniform(radius, side - radius) for side in size)
            boxes.append([x - radius, y - radius, x + radius, y + radius])
            require(not any(shared_area(boxes[-1], other) for other in boxes[:-1]))
            pen = ImageDraw.Draw(picture)
            pen.regular_polygon((x, y, radius), CORNERS[name], rng.uniform(-20, 20), COLOURS[colour])
        true = Half(f"The {names[0]} is {colours[0]}.", [picture])
        false = Half(f"The {names[0]} is {colours[1]}.", [picture])
        return Pair(true, false, f"The {names[0]} is {colours[0]}, not {colours[1]}.", boxes[:1])
