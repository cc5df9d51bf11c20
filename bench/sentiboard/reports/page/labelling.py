"""Placing the names of a chart's points so that none covers a point or another name. In pixels."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from wcwidth import wcswidth

LINE_HEIGHT = 15
_LETTER = 7.2  # allows for a wide font, since the reader's is not known
_CAPITAL = 2  # further pixels
_POINT = 6  # from the middle of a point to what may touch it
_DISTANCES = (9, 22, 38, 58, 84, 120, 170)
_ANGLES = (0, 180, 90, 270, 30, 330, 150, 210, 60, 300, 120, 240)  # the preferred ones first

type Position = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def meets(self, other: Box) -> bool:
        meets_across = self.left < other.right and other.left < self.right
        return meets_across and self.top < other.bottom and other.top < self.bottom

    def holds(self, other: Box) -> bool:
        holds_across = self.left <= other.left and other.right <= self.right
        return holds_across and self.top <= other.top and other.bottom <= self.bottom


class Label(NamedTuple):
    text: str
    box: Box
    x: float  # the spot on the box that faces its point
    y: float
    side: str  # which end of the text stays at `x`, as SVG's `text-anchor` names it
    is_apart: bool  # so that it needs a line to its point


def shortened(name: str, letters: int) -> str:
    """Long names often differ only at one end, so the middle is what goes."""
    half = letters // 2
    if wcswidth(name) > len(name):  # wide scripts take two columns a character
        letters, half = half, half // 2
    return name if len(name) <= letters else f"{name[:half]}…{name[1 - half :]}"


def place_labels(
    points: list[Position], texts: list[str], curve: list[Position], frame: Box
) -> list[Label | None]:
    """The texts name the first points, and choose in turn. One that finds no room gets None.

    A name covers the `curve` only if it would otherwise have no room.
    """
    taken = [_around(position, _POINT) for position in points]
    along_curve = [step for start, end in pairwise(curve) for step in _along(start, end)]
    names: list[Box] = []
    labels = []
    for position, text in zip(points, texts, strict=False):
        inside = [label for label in _candidates(position, text) if frame.holds(label.box)]
        label = _first_free(inside, position, [*taken, *along_curve], names)
        label = label or _first_free(inside, position, taken, names)
        if label:
            names.append(label.box)
            taken += [label.box, *_along(position, (label.x, label.y))]
        labels.append(label)
    return labels


def _first_free(
    candidates: list[Label], position: Position, taken: list[Box], names: list[Box]
) -> Label | None:
    """The first that covers nothing, and whose line to its point crosses no name."""
    for label in candidates:
        if not any(map(label.box.meets, taken)):
            line = _along(position, (label.x, label.y))
            if not any(step.meets(name) for step in line for name in names):
                return label
    return None


def _candidates(position: Position, text: str) -> Iterator[Label]:
    capitals = sum(1 for letter in text if letter.isupper())
    width = _LETTER * max(wcswidth(text), len(text)) + _CAPITAL * capitals
    for distance in _DISTANCES:
        for angle in _ANGLES:
            x = round(position[0] + distance * math.cos(math.radians(angle)), 1)
            y = round(position[1] - distance * math.sin(math.radians(angle)), 1)
            if angle in (90, 270):
                side, left = "middle", x - width / 2
                top = y - LINE_HEIGHT if angle == 90 else y
            else:
                side, left = ("end", x - width) if 90 < angle < 270 else ("start", x)
                top = y - LINE_HEIGHT / 2
            box = Box(left, top, left + width, top + LINE_HEIGHT)
            yield Label(text, box, x, y, side, is_apart=distance > _DISTANCES[0])


def _around(position: Position, radius: float) -> Box:
    x, y = position
    return Box(x - radius, y - radius, x + radius, y + radius)


def _along(start: Position, end: Position) -> list[Box]:
    """Small boxes that stand for a straight line."""
    steps = int(math.dist(start, end) // _POINT)
    across, down = end[0] - start[0], end[1] - start[1]
    shares = [step / steps for step in range(1, steps)]
    return [_around((start[0] + share * across, start[1] + share * down), 1) for share in shares]
