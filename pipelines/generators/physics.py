"""Pairs of eight frames in which bouncing balls keep the laws of motion, or one ball breaks a law."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pymunk
from PIL import Image

from annotation.samples.content import Problem
from pipelines.generators.interface import DIFFICULTIES, Generator, Half, Order, Pair, Redraw, Source, require
from pipelines.generators.scenes import rooms
from pipelines.generators.scenes.drawing import COLOURS, around, difference, shared_area
from pipelines.generators.scenes.rooms import FRAMES, STEPS, WALLS, Ball, Rect, Track
from pipelines.user_data import clips
from pipelines.user_data.files import Files

PROMPT = (
    "Eight frames, an eighth of a second apart, show a closed room from the side. Balls have been thrown "
    "in it. They fall under gravity and bounce off the dark grey solids, and nothing else acts on them."
)
SCREENED = " The light brown screen stands in front, and only hides what passes behind it."
CLIP_PROMPT = "Eight frames of one continuous shot, in order and at equal intervals."
MAX_THROWS = 30  # of one ball, before the whole scene is drawn again

T = TypeVar("T")


class Fault(NamedTuple):
    track: Track
    frames: tuple[int, int]  # between which it shows
    words: str
    screens: tuple[Rect | None, Rect | None] = (None, None)  # in the true half and the false


class Physics(Generator):
    task = "dynamic-physics"
    summary = "Eight frames of bouncing balls, one of which may break a law."
    variants = ("gravity", "solidity", "permanence", "momentum")
    difficulties = DIFFICULTIES
    takes = "A folder of frames for each clip, with an optional prompt.txt and credit.txt."
    data_variants = ("continuity",)

    def draw(self, order: Order) -> Pair:
        """Balls never meet, so the one that breaks a law leaves the others as they were."""
        rng = order.rng
        solid = rooms.obstacle(rng)
        faulty_colour, *other_colours = rng.sample(list(COLOURS), order.by_difficulty(2, 3, 5, 7))

        def throw_faulty_ball() -> tuple[Ball, Track, Fault]:
            ball, track = _throw(order, faulty_colour, solid)
            return ball, track, FAULTS[order.variant](order, ball, track, solid)

        ball, track, fault = _with_redraws(throw_faulty_ball)
        screens = [screen for screen in fault.screens if screen]
        others: list[tuple[Ball, Track]] = []
        for colour in other_colours:
            to_avoid = [(ball, track), (ball, fault.track), *others]
            others.append(_with_redraws(partial(_throw_apart, order, colour, solid, to_avoid, screens)))

        room = rooms.Room(rng, solid)
        prompt = PROMPT + SCREENED if screens else PROMPT
        true_screen, false_screen = fault.screens
        true = Half(prompt, room.frames([*others, (ball, track)], true_screen))
        false = Half(prompt, room.frames([*others, (ball, fault.track)], false_screen))
        # A ball that has vanished has no place, so the region shows where it should be.
        marked = track if order.variant == "permanence" else fault.track
        centres = [marked[frame * STEPS] for frame in fault.frames]
        boxes = [[*(centre - ball.radius), *(centre + ball.radius)] for centre in centres]
        region = [round(edge) for edge in around(*boxes)]
        return Pair(true, false, f"The {faulty_colour} ball {fault.words}.", [region])

    def read(self, files: Files) -> Iterable[Source | Problem]:
        return clips.read(files)

    def draw_from(self, order: Order, data: Any, files: Files) -> Pair:
        """Two frames change places, so that both halves have the very same images."""
        frames = clips.frames(order.rng, data, files)
        apart = order.by_difficulty(4, 3, 2)
        early = order.rng.randint(1, FRAMES - 2 - apart)
        swapped = list(frames)
        swapped[early], swapped[early + apart] = frames[early + apart], frames[early]
        is_jerkier = _total_change(swapped) > 1.25 * _total_change(frames)
        require(is_jerkier, "its frames in another order look no less smooth.")
        area, box = difference(frames[early], frames[early + apart], step=32)
        require(area > frames[0].width * frames[0].height / 500, "too little moves in it.")
        prompt = f"{data['prompt']} {CLIP_PROMPT}".strip()
        why = (
            f"Frames {early + 1} and {early + apart + 1} have changed places, so the motion leaps ahead "
            f"at frame {early + 1} and then back again."
        )
        return Pair(Half(prompt, frames), Half(prompt, swapped), why, [box])


def _total_change(frames: list[Image.Image]) -> float:
    """The sum of the differences between each frame and the next."""
    small = [np.asarray(frame.resize((16, 16), Image.Resampling.BICUBIC), float) for frame in frames]
    return sum(float(np.linalg.norm(one - other)) for one, other in pairwise(small))


def _with_redraws(attempt: Callable[[], T]) -> T:
    for _ in range(MAX_THROWS):
        with suppress(Redraw):
            return attempt()
    raise Redraw


def _crosses(track: Track, solid: Rect) -> bool:
    """Whether a straight line from one frame to the next goes through the solid."""
    lines = np.concatenate([np.linspace(*ends, 20) for ends in pairwise(track[::STEPS])])
    return bool((rooms.clearance(lines, solid) < 2).any())


def _throw(order: Order, colour: str, solid: Rect) -> tuple[Ball, Track]:
    """A lawful course that also looks lawful: no bounce off a corner, and no leap over the solid."""
    ball = Ball.thrown(order.rng, colour)
    track = rooms.simulate(ball, [solid])
    require(rooms.clearance(track[:1], solid)[0] > ball.radius + 4 and not _crosses(track, solid))
    for corner in solid[:2], solid[2:], (solid[0], solid[3]), (solid[2], solid[1]):
        require(np.hypot(*(track - corner).T).min() > ball.radius + 3)
    return ball, track


def _throw_apart(
    order: Order, colour: str, solid: Rect, others: list[tuple[Ball, Track]], screens: list[Rect]
) -> tuple[Ball, Track]:
    """A lawful course that meets no other ball, and is behind no screen in any frame."""
    ball, track = _throw(order, colour, solid)
    for other, other_track in others:
        distances = np.hypot(*(track - other_track).T)
        require(np.nanmin(distances) > ball.radius + other.radius + 6)
    for screen in screens:
        require(rooms.clearance(track[::STEPS], screen).min() > ball.radius + 2)
    return ball, track


def _is_clear(track: Track, first: int, last: int, solids: Iterable[Rect], by: float) -> bool:
    """Whether the track stays `by` pixels from every solid, between these two frames."""
    part = track[first * STEPS : last * STEPS + 1]
    return all(rooms.clearance(part, solid).min() > by for solid in solids)


def _gravity(order: Order, ball: Ball, track: Track, solid: Rect) -> Fault:
    at = order.rng.randint(2, 4)
    rises = order.rng.random() < order.by_difficulty(1, 0.5, 0)

    def let_go(space: pymunk.Space, body: pymunk.Body) -> None:
        space.gravity = (0, -rooms.GRAVITY if rises else 0)
        body.velocity = (body.velocity.x, 0)

    false = rooms.simulate(ball, [solid], let_go, at)
    require(track[at * STEPS, 1] > track[(at - 1) * STEPS, 1] + 8)
    require(_is_clear(false, at - 1, FRAMES - 1, [*WALLS, solid], ball.radius + 36))
    how = "rises ever faster" if rises else "hovers at one height"
    return Fault(false, (at, FRAMES - 1), f"stops falling at frame {at + 1} and {how}, with nothing under it")


def _solidity(order: Order, ball: Ball, track: Track, solid: Rect) -> Fault:
    false = rooms.simulate(ball, [])
    centres = false[::STEPS]
    x1, y1, x2, y2 = solid
    is_post = y2 - y1 > x2 - x1
    if is_post:
        across, along = 0, 1  # the axes x and y
        free_end = y1
    else:
        across, along = 1, 0
        free_end = x2 if x1 == rooms.WALL else x1
    offsets = centres[:, across] - (solid[across] + solid[across + 2]) / 2
    crossings = np.flatnonzero(np.diff(np.sign(offsets)))
    require(len(crossings) == 1 and 1 <= crossings[0] <= FRAMES - 3)
    at = int(crossings[0])
    # It is plainly on each side at some time, and too far from the free end to have gone round it.
    require(min(abs(offsets[0]), abs(offsets[-1])) > ball.radius + 20)
    require((np.abs(centres[at - 1 : at + 3, along] - free_end) > 45).all())
    require((rooms.clearance(false[at * STEPS : (at + 1) * STEPS + 1], solid) == 0).any())
    # No frame shows the ball on the solid, as a count of pixels would then tell the answer.
    require(rooms.clearance(centres, solid).min() > ball.radius)
    name = "post" if is_post else "shelf"
    return Fault(false, (at, at + 1), f"passes through the {name} between frames {at + 1} and {at + 2}")


def _permanence(order: Order, ball: Ball, track: Track, solid: Rect) -> Fault:
    """The ball is out of sight in both halves, so counting pixels tells nothing. Only the screen moves."""
    rng = order.rng
    gone = rng.randint(2, 4)
    back = gone + order.by_difficulty(2, rng.randint(1, 2), 1)
    false = track.copy()
    false[gone * STEPS : back * STEPS] = np.nan
    centres = track[::STEPS]
    hidden = centres[gone:back]
    reach = ball.radius + 3
    x1, y1 = (round(edge) for edge in hidden.min(0) - reach)
    x2, y2 = (round(edge) for edge in hidden.max(0) + reach)
    dx = rng.randint(-x1, rooms.WIDTH - x2)
    dy = rng.randint(-y1, rooms.HEIGHT - y2)
    covering = (x1, y1, x2, y2)
    elsewhere = (x1 + dx, y1 + dy, x2 + dx, y2 + dy)
    for screen in covering, elsewhere:
        require(not any(shared_area(screen, other) for other in (*WALLS, solid)))
    visible = np.delete(centres, range(gone, back), 0)
    require(rooms.clearance(visible, covering).min() > ball.radius + 1)
    require(rooms.clearance(track, elsewhere).min() > ball.radius + 30)
    words = f"vanishes in frame {gone + 1}, far from the screen, and is back in frame {back + 1}"
    return Fault(false, (gone, back - 1), words, (covering, elsewhere))


def _momentum(order: Order, ball: Ball, track: Track, solid: Rect) -> Fault:
    at = order.rng.randint(2, 5)

    def turn_back(space: pymunk.Space, body: pymunk.Body) -> None:
        body.velocity = -body.velocity.x, body.velocity.y

    false = rooms.simulate(ball, [solid], turn_back, at)
    speed = track[at * STEPS, 0] - track[(at - 1) * STEPS, 0]
    require(abs(speed) > order.by_difficulty(42, 36, 30) and not _crosses(false, solid))
    require(_is_clear(false, at - 2, at + 2, [*WALLS[:2], solid], ball.radius + 45))
    require(_is_clear(false, at - 1, at + 1, WALLS, ball.radius + 8))
    way = "left" if speed > 0 else "right"
    return Fault(
        false, (at, at + 1), f"turns back to the {way} in mid-air at frame {at + 1}, touching nothing"
    )


FAULTS = {"gravity": _gravity, "solidity": _solidity, "permanence": _permanence, "momentum": _momentum}
