"""What the store keeps about the examples that a run is scored on."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nsmallest

import msgspec
import numpy as np

from sentiboard.data.examples import Examples
from sentiboard.data.splits import group_names
from sentiboard.keys.digests import digest
from sentiboard.store.records import Scored, Specimen, Texts

_CUES = {
    "negation": {
        "not",
        "n't",
        "no",
        "never",
        "nothing",
        "none",
        "neither",
        "nor",
        "cannot",
        "without",
    },
    "but": {"but"},
}
_SPECIMENS = 6
_LEGIBLE_LENGTHS = range(6, 21)  # tokens


def describe(examples: Examples, classes: Sequence[str]) -> tuple[str, Scored, Texts]:
    """A name to store the examples under, their record without texts, and their texts."""
    group_numbers: dict[str, int] = {}
    groups = [group_numbers.setdefault(name, len(group_numbers)) for name in group_names(examples)]
    scored = Scored(
        classes=list(classes),
        gold=examples.class_indices(classes).tolist(),
        groups=groups,
        lengths=examples.corpus.lengths.tolist(),
        ids=None if examples.ids is None else list(examples.ids),
        hashes=list(examples.hashes),
        slices={name: _positions_with(cues, examples) for name, cues in _CUES.items()},
    )
    texts = Texts(texts=list(examples.texts), specimens=_specimens(examples, scored))
    return digest(msgspec.to_builtins([scored, texts])), scored, texts


def _positions_with(cues: set[str], examples: Examples) -> list[int]:
    """The positions of the examples that have any of these words."""
    corpus = examples.corpus
    is_cue = np.array([word.lower() in cues for word in corpus.vocabulary], dtype=bool)
    cue_tokens = np.flatnonzero(is_cue[corpus.ids])
    their_examples = np.searchsorted(corpus.offsets, cue_tokens, side="right") - 1
    return [int(position) for position in np.unique(their_examples)]


def _specimens(examples: Examples, scored: Scored) -> list[Specimen]:
    """A few examples on which to show what a model does, of a legible length if there are any.

    The classes take turns, and within a class they are picked by hash, so that no result sways
    the choice. Their order says nothing of their labels.
    """

    def preference(position: int) -> tuple[int, str]:
        length = scored.lengths[position]
        penalty = 0 if length in _LEGIBLE_LENGTHS else length
        return penalty, scored.hashes[position]

    by_class = defaultdict(list)
    for position in np.flatnonzero(scored.lengths).tolist():
        by_class[scored.gold[position]].append(position)
    turns = {}
    for positions in by_class.values():
        for turn, position in enumerate(nsmallest(_SPECIMENS, positions, key=preference)):
            turns[position] = turn
    chosen = nsmallest(_SPECIMENS, turns, key=lambda one: (turns[one], preference(one)))
    specimens = []
    for position in sorted(chosen, key=preference):
        one = examples.corpus[[position]]
        children = None
        if one.children is not None:
            children = [(left, right) for left, right in one.children.tolist()]
        specimens.append(Specimen(row=position, tokens=next(one.tokens()), children=children))
    return specimens
