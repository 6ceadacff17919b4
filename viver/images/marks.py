"""Points and boxes, drawn into an image. Their look depends on the image's size alone, never on the half."""

from collections.abc import Sequence

from PIL import Image, ImageDraw

Mark = Sequence[int]  # x, y, or x1, y1, x2, y2 with the right and bottom edges left out
Size = tuple[int, int]

COLOURS = {"cyan": "#00e5ff", "red": "#ff1f1f", "yellow": "#ffe600", "green": "#19e619"}


def radius(size: Size) -> int:
    """Of a point, without its black rim. It stays visible when a model scales a large image down."""
    return max(4, round(max(size) / 110))


def stroke(size: Size) -> int:
    """The width of a box's line, which lies inside the box."""
    return max(2, round(max(size) / 200))


def _rim(size: Size) -> int:
    return stroke(size) // 2


def draw(picture: Image.Image, marks: Sequence[Mark], colour: str, look: Size | None = None) -> Image.Image:
    """With `look`, the marks are as large as in a picture of that size."""
    marked = picture.copy()
    size = look or picture.size
    pen = ImageDraw.Draw(marked)
    # Sorted, so that where marks overlap, the order in which they were made leaves no trace.
    for mark in sorted(marks, key=lambda mark: (len(mark) == 2, *mark)):
        if len(mark) == 2:
            pen.circle(mark, radius(size) + _rim(size), fill="black")
            pen.circle(mark, radius(size), fill=COLOURS[colour])
        else:
            x1, y1, x2, y2 = mark
            # Pillow's outline spills out of a box that is thinner than the line.
            line = min(stroke(size), (x2 - x1) // 2, (y2 - y1) // 2)
            ink = {"outline": COLOURS[colour], "width": line} if line else {"fill": COLOURS[colour]}
            pen.rectangle((x1, y1, x2 - 1, y2 - 1), **ink)
    return marked


def fits(mark: Mark, size: Size) -> bool:
    width, height = size
    if len(mark) == 2:
        return mark[0] < width and mark[1] < height
    return mark[2] <= width and mark[3] <= height


def extent(mark: Mark, size: Size) -> list[int]:
    """The box around the pixels that a mark covers."""
    if len(mark) == 4:
        return list(mark)
    x, y = mark
    reach = radius(size) + _rim(size)
    return [max(x - reach, 0), max(y - reach, 0), min(x + reach + 1, size[0]), min(y + reach + 1, size[1])]


def differences(one: Sequence[Mark], other: Sequence[Mark], size: Size) -> list[list[int]]:
    """A box around each mark that only one of the two has."""
    unshared = {tuple(mark) for mark in one} ^ {tuple(mark) for mark in other}
    return [extent(mark, size) for mark in sorted(unshared)]
