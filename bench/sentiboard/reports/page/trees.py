"""Where the nodes of a parse tree are drawn."""

from typing import NamedTuple

# In pixels.
_LETTER = 8
_GAP = 12
_LEVEL = 22


class Node(NamedTuple):
    x: float
    y: float
    word: str | None
    children: tuple[Node, ...]


class TreeDrawing(NamedTuple):
    width: int
    height: int
    nodes: list[Node]


def draw_tree(tokens: list[str], children: list[tuple[int, int]]) -> TreeDrawing:
    """Words along the bottom, and each parent above the middle of its two children. In pixels."""
    heights: list[int] = []  # a leaf has negative children, and the root comes last
    for left, right in children:
        heights.append(0 if left < 0 else 1 + max(heights[left], heights[right]))
    nodes: list[Node] = []
    words = iter(tokens)
    edge = 0  # where the next word begins
    for (left, right), height in zip(children, heights, strict=True):
        y = _GAP + (heights[-1] - height) * _LEVEL
        if left < 0:
            word = next(words)
            width = _LETTER * len(word) + _GAP
            nodes.append(Node(edge + width / 2, y, word, ()))
            edge += width
        else:
            below = (nodes[left], nodes[right])
            nodes.append(Node((below[0].x + below[1].x) / 2, y, None, below))
    return TreeDrawing(edge, heights[-1] * _LEVEL + 4 * _GAP, nodes)
