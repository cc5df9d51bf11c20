"""Files with a label and a text on each line, and treebanks."""

import re
from collections import Counter
from collections.abc import Iterator

from sentiboard.data.text import MAX_LINE
from sentiboard.data.trees import parse_tree
from sentiboard.errors import InputError, located
from sentiboard.readers.grid import Grid

Lines = list[tuple[int, str]]

_FASTTEXT = re.compile(r"(?:^|[ \t]+)__label__([^ \t]+)")
_FIELD = re.compile(r"([^ \t]+)[ \t]*(.*)", re.DOTALL)


def fasttext_grid(name: str, lines: Lines) -> Grid:
    labels, texts = [], []
    for number, line in lines:
        if len(found := _FASTTEXT.findall(line)) > 1:
            raise InputError(f"{name}, line {number} has {len(found)} labels; an example takes one")
        labels.append("".join(found))
        texts.append(_FASTTEXT.sub("", line).lstrip(" \t"))
    return Grid(name, ["label", "text"], [labels, texts], [number for number, _ in lines])


def label_first_grid(name: str, lines: Lines, certain: bool) -> Grid:
    fields = [match for _, line in lines if (match := _FIELD.match(line))]
    labels, texts = [match[1] for match in fields], [match[2] for match in fields]
    counts = Counter(labels)
    lone = sum(count == 1 for count in counts.values())
    if not certain and (lone > 1 + len(labels) / 20 or not any(texts)):
        raise InputError(
            f"{name} has no columns, and its lines do not seem to start with labels, since "
            f"{len(counts):,} words start its {len(labels):,}; give separator=, or format=lines"
        )
    return Grid(name, ["label", "text"], [labels, texts], [number for number, _ in lines])


def treebank_grid(name: str, lines: Lines) -> Grid:
    trees, labels = [*_whole_trees(name, lines)], []
    for number, tree in trees:
        with located(f"{name}, line {number}"):
            labels.append(parse_tree(tree).labels[-1])
    return Grid(name, ["label", "tree"], [labels, [t for _, t in trees]], [n for n, _ in trees])


def _whole_trees(name: str, lines: Lines) -> Iterator[tuple[int, str]]:
    """A tree may be indented over several lines."""
    start, parts, depth, size = 0, list[str](), 0, 0
    for number, line in lines:
        start, size = start if parts else number, size + len(line)
        parts.append(line)
        depth += line.count("(") - line.count(")")
        if depth <= 0:
            yield start, " ".join(parts)
            parts, depth, size = [], 0, 0
        elif size > MAX_LINE:
            break
    if parts:
        raise InputError(f"{name}, line {start}: malformed tree: its brackets are never closed")
