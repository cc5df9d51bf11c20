"""Reading a bracketed string or an `nltk.Tree` into the binary form that a corpus holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sentiboard.errors import InputError

MAX_DEPTH = 10_000

# Only ASCII spaces separate tokens: U+00A0 occurs inside the leaves of real treebanks.
_STEP = re.compile(r"(\()\s*([^\s()]*)|(\))|([^\s()]+)", re.ASCII)

# A step through a tree fills in one part: an opening bracket with its label, a closing one, a word.
_Step = tuple[str, str, str, str]


@dataclass
class Parse:
    """One tree, laid out as `Corpus` describes. A node without a label has an empty one."""

    tokens: list[str] = field(default_factory=list)
    children: list[tuple[int, int]] = field(default_factory=list)
    heights: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)

    def _add(self, children: tuple[int, int], height: int) -> int:
        if height > MAX_DEPTH:
            raise _too_deep()
        self.children.append(children)
        self.heights.append(height)
        self.labels.append("")
        return len(self.heights) - 1

    def add_leaf(self, word: str) -> int:
        self.tokens.append(word)
        return self._add((-1, -1), 0)

    def add_parent(self, label: str, below: list[int]) -> int:
        """Join children in pairs from the left. An only child just takes its parent's label."""
        node, *others = below
        for other in others:
            node = self._add((node, other), 1 + max(self.heights[node], self.heights[other]))
        self.labels[node] = label or self.labels[node]
        return node


def parse_tree(tree: Any) -> Parse:
    """Parse without recursion, which would fail long before the limit on depth."""
    if isinstance(tree, Parse):
        return tree
    parse = Parse()
    unclosed: list[tuple[str, list[int]]] = []  # each open node's label and children
    steps = _STEP.findall(tree) if isinstance(tree, str) else _walk(tree)
    for opens, label, closes, word in steps:
        if not unclosed and (parse.tokens or not opens):
            raise InputError(f"malformed tree: {opens or closes or word!r} lies outside the root")
        if opens:
            unclosed.append((label, []))
            if len(unclosed) > MAX_DEPTH:
                raise _too_deep()
        elif closes:
            label, below = unclosed.pop()
            if not below:
                raise InputError(f"malformed tree: the node '({label})' is empty")
            node = parse.add_parent(label, below)
            if unclosed:
                unclosed[-1][1].append(node)
        else:
            unclosed[-1][1].append(parse.add_leaf(word))
    if unclosed:
        raise InputError(f"malformed tree: {len(unclosed)} more ')' needed")
    if not parse.tokens:
        raise InputError("malformed tree: it is empty")
    return parse


def balanced(length: int) -> Parse:
    """The shallowest tree over so many blank tokens."""
    parse = Parse()

    def grow(leaves: int) -> int:
        if leaves == 1:
            return parse.add_leaf("")
        return parse.add_parent("", [grow((leaves + 1) // 2), grow(leaves // 2)])

    grow(length)
    return parse


def _too_deep() -> InputError:
    return InputError(f"the tree is over {MAX_DEPTH:,} levels deep, which is the limit")


def _walk(tree: Any) -> Iterator[_Step]:
    """The steps through an `nltk.Tree`. On the stack, None stands for a closing bracket."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if node is None:
            yield "", "", ")", ""
        elif isinstance(node, str):
            yield "", "", "", node
        elif hasattr(node, "label"):
            yield "(", str(node.label()), "", ""
            pending += [None, *reversed(node)]
        else:
            raise InputError(f"expected an nltk.Tree or a bracketed string, not {node!r}")
