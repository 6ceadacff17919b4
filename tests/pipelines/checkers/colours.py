import cv2
import numpy as np

# In degrees.
HUES = {"red": 0, "orange": 31, "yellow": 53, "green": 130, "cyan": 183, "blue": 227, "purple": 277}


def hsv(picture):
    hue, saturation, value = cv2.split(cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2HSV_FULL))
    return hue * (360 / 256), saturation / 255, value / 255


def masks(picture, *, saturation=0.6, value=0.25):
    """The pixels of each named colour."""
    hue, vivid, light = hsv(picture)
    plain = (vivid > saturation) & (light > value)
    return {name: plain & (abs((hue - angle + 180) % 360 - 180) < 9) for name, angle in HUES.items()}


def box(mask):
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return x, y, x + width, y + height


def overlap(one, other):
    across, down = (max(0, min(one[n + 2], other[n + 2]) - max(one[n], other[n])) for n in (0, 1))
    areas = [(x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in (one, other)]
    return across * down / (sum(areas) - across * down)


def painted(picture, colour=(255, 31, 31)):
    """The pixels of a mark."""
    return (np.asarray(picture) == colour).all(axis=-1)
