"""Reading a file of bracketed trees."""

from collections.abc import Mapping
from pathlib import Path

from sentiboard.data.examples import Examples
from sentiboard.data.text import read_lines
from sentiboard.data.trees import parse_tree
from sentiboard.errors import InputError, located, unknown


def read_trees(path: Path, labels: Mapping[str, str | None] | None = None) -> Examples:
    """Read a treebank with one bracketed tree a line.

    `labels` maps every label in the file to a class. `None` leaves a node without a label, and
    leaves out a tree whose root has it. A tree's id gives its place among all those of the file.
    """
    parses, ids = [], []
    for place, (number, line) in enumerate(read_lines(path), start=1):
        with located(f"{path}, line {number}"):
            parse = parse_tree(line)
            if labels is not None:
                # Only nodes below the root may go without a label.
                root_label = parse.labels[-1]
                used = {label for label in parse.labels if label} | {root_label}
                if strange := used - labels.keys():
                    raise unknown("label", min(strange), labels)
                if labels[root_label] is None:
                    continue
                parse.labels = [labels.get(label) or "" for label in parse.labels]
        parses.append(parse)
        ids.append(f"{path.stem}-{place}")
    if not parses:
        raise InputError(f"{path} has no labelled trees")
    return Examples(trees=parses, ids=ids)
