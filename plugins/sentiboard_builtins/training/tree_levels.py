r"""The order in which a recursive network reads a batch of trees: a level at a time.

A level is all the parents of one height, from every tree of the batch. Their children are all
lower, so a level can be computed at once.

    height 2          p2
                     /  \
    height 1       p0    film         p1
                  /  \               /  \
    leaves      not  bad           bad  film

States flow up, in a table with a row for each distinct word and then one for each parent. The two
leaves "bad" have the same state, so they share a row:

    row      0    1    2     | 3   4    | 5
    state    not  bad  film  | p0  p1   | p2
                             | level 0  | level 1

Gradients flow down, and differ between those two leaves, so they are kept for each node. Nodes are
numbered so that parent p has the children 2p and 2p + 1, and the roots come last:

    node     0    1    | 2    3     | 4   5     | 6   7
             not  bad  | bad  film  | p0  film  | p2  p1
             under p0  | under p1   | under p2  | roots
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sentiboard_builtins.annotations import Ints
from sentiboard_builtins.training.batches import Batch, inverse


@dataclass(frozen=True)
class Forest:
    """The trees of a batch, laid out as in the drawing."""

    levels: list[slice]  # the parents of each height, lowest first
    row_of_node: Ints  # (nodes,) 0 1 1 2 3 2 5 4 in the drawing
    node_of_parent: Ints  # (parents,) 4 7 6 in the drawing
    output_nodes: Ints | slice  # those to classify

    @property
    def parents(self) -> int:
        return len(self.node_of_parent)

    @property
    def nodes(self) -> int:
        return len(self.row_of_node)

    @property
    def child_rows(self) -> Ints:
        """The rows of each parent's left and right child: (parents, 2)."""
        return self.row_of_node[: 2 * self.parents].reshape(-1, 2)

    @property
    def output_rows(self) -> Ints:
        return self.row_of_node[self.output_nodes]


def by_height(batch: Batch) -> Forest:
    """Lay out the trees of a batch.

    A corpus keeps its nodes tree after tree. Here, a node's place in that order is its position.
    """
    trees = batch.examples
    assert trees.children is not None
    assert trees.heights is not None
    counts = np.bincount(trees.heights)  # of the nodes at each height
    narrow_heights = trees.heights.astype(np.min_scalar_type(len(counts)))  # these sort faster
    lowest_first = np.argsort(narrow_heights, kind="stable")
    leaves = lowest_first[: counts[0]]  # positions, in the order of their tokens
    parents = lowest_first[counts[0] :]  # positions of p0, p1 and so on

    row_at_position = np.empty_like(lowest_first)
    row_at_position[leaves] = batch.tokens
    row_at_position[parents] = len(batch.words) + np.arange(len(parents))

    # A corpus counts a node's children from the start of its own tree.
    offsets = trees.node_offsets
    tree_starts = np.repeat(offsets[:-1], np.diff(offsets))[parents]  # (parents,)
    children = trees.children.take(parents, axis=0).ravel() + tree_starts.repeat(2)
    roots = offsets[1:] - 1
    position_of_node = np.concatenate([children, roots])
    node_at_position = inverse(position_of_node)

    level_bounds = (np.cumsum(counts) - counts[0]).tolist()
    root_nodes = slice(len(children), None)
    return Forest(
        levels=[slice(start, end) for start, end in pairwise(level_bounds)],
        row_of_node=row_at_position[position_of_node],
        node_of_parent=node_at_position[parents],
        output_nodes=root_nodes if batch.nodes is None else node_at_position[batch.nodes],
    )
