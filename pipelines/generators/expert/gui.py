"""A goal that names an entry by its state and rank, on a crowded screen."""

from pipelines.generators.expert.references import ORDINALS
from pipelines.generators.interface import Half, Order, Pair, require
from pipelines.generators.scenes import listings
from pipelines.generators.scenes.listings import ACTIONS, APPS, TAGS
from viver.images import marks

LOOK = (600, 600)  # A thicker line would cover the icon.


def draw(order: Order) -> Pair:
    """The false box is on the right control of the entry that comes just before or after in rank."""
    rng = order.rng
    app = APPS[order.variant]
    entries = listings.invent(rng, app)
    is_starred = rng.random() < 0.5
    is_on = rng.random() < 0.5
    tag = rng.choice(TAGS)
    end = rng.randrange(2)
    matching = [
        each for each in entries if (each.is_starred, each.is_on) == (is_starred, is_on) and each.tag != tag
    ]
    matching.sort(key=lambda entry: entry.number, reverse=end == 1)
    lower = rng.choice([7, 8, 9, 10, 11])
    require(len(matching) > lower + 1)
    rank, other_rank = order.either_way(lower, lower + 1)
    target = matching[rank - 1]
    wrong = matching[other_rank - 1]

    icon = rng.choice(list(ACTIONS))
    starred = "starred" if is_starred else "not starred"
    switched = "on" if is_on else "off"
    subject = (
        f"the {ORDINALS[rank]} {app.ends[end]} {app.noun} among those that are {starred}, "
        f"have {app.switch} switched {switched} and are not tagged {tag}"
    )
    prompt = f"The red box marks the control to use for this goal: {ACTIONS[icon].format(subject)}"
    picture = listings.screen(rng, app, entries).picture
    boxes = [target.control(icon), wrong.control(icon)]
    true, false = (Half(prompt, [marks.draw(picture, [box], "red", LOOK)]) for box in boxes)
    ranked = ", ".join(f"{entry.name} ({app.number.format(entry.number)})" for entry in matching[: lower + 1])
    why = (
        f"In order, those {app.noun}s begin with {ranked}. The box is at {wrong.name}, not at {target.name}."
    )
    facts = {"entries": [{"number": app.number.format(each.number), "box": each.box} for each in entries]}
    return Pair(true, false, why, boxes[::-1], facts)
