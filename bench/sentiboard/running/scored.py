"""What the store keeps about the examples that a run is scored on."""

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
    """The two records, and the name that they are stored under."""
    numbers: dict[str, int] = {}
    scored = Scored(
        classes=list(classes),
        gold=examples.class_indices(classes).tolist(),
        groups=[numbers.setdefault(name, len(numbers)) for name in group_names(examples)],
        lengths=examples.corpus.lengths.tolist(),
        ids=None if examples.ids is None else list(examples.ids),
        hashes=list(examples.hashes),
        slices={name: _rows_with(cues, examples) for name, cues in _CUES.items()},
    )
    texts = Texts(texts=list(examples.texts), specimens=_specimens(examples, scored))
    return digest(msgspec.to_builtins([scored, texts])), scored, texts


def _rows_with(cues: set[str], examples: Examples) -> list[int]:
    corpus = examples.corpus
    is_cue = np.array([word.lower() in cues for word in corpus.vocabulary], dtype=bool)
    rows = np.searchsorted(corpus.offsets, np.flatnonzero(is_cue[corpus.ids]), side="right") - 1
    return [*map(int, np.unique(rows))]


def _specimens(examples: Examples, scored: Scored) -> list[Specimen]:
    """Examples of a length that can be drawn, picked by hash: neither label nor result counts."""

    def preference(row: int) -> tuple[int, str]:
        length = scored.lengths[row]
        return 0 if length in _LEGIBLE_LENGTHS else length, scored.hashes[row]

    specimens = []
    for row in nsmallest(_SPECIMENS, np.flatnonzero(scored.lengths).tolist(), key=preference):
        one = examples.corpus[[row]]
        children = None if one.children is None else [(a, b) for a, b in one.children.tolist()]
        specimens.append(Specimen(row=row, tokens=next(one.tokens()), children=children))
    return specimens
