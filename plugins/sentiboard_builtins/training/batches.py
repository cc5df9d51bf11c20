"""Batches of examples, and how a training set is cut into them.

A batch is never padded. Its tokens lie end to end, and each one points at a word. A network gets
one vector for each distinct word, so a word that occurs ten times is looked up once. For the texts
"not bad film" and "bad film":

    words     not  bad  film                 the rows of `vectors`, and of the whole table

              not  bad  film | bad  film
    tokens     0    1    2   |  1    2       the place of each token's word in `words`
    owners     0    0    0   |  1    1       the example that each token belongs to

time_steps.py orders these tokens for a recurrent network, and tree_levels.py for a recursive one.
"""

from dataclasses import dataclass

import numpy as np

from sentiboard import Corpus
from sentiboard_builtins.annotations import Floats, Ints


@dataclass(frozen=True)
class Batch:
    """Some examples, with their words numbered afresh."""

    examples: Corpus
    words: Ints  # (distinct words,) rows of the vector table
    tokens: Ints  # (tokens,) places in `words`
    nodes: Ints | None = None  # which nodes of the trees to classify; the roots if None

    @staticmethod
    def of(examples: Corpus, nodes: Ints | None = None) -> Batch:
        """Find the distinct words, several times faster than `np.unique` would, which sorts."""
        ids = examples.ids.astype(np.intp)  # (tokens,) rows of the vector table
        positions = np.arange(len(ids))
        last_position = np.empty(len(examples.vocabulary), np.intp)
        last_position[ids] = positions  # of several writes to one place, the last stays
        words = ids[last_position[ids] == positions]

        place_in_words = np.empty_like(last_position)
        place_in_words[words] = np.arange(len(words))
        return Batch(examples, words, place_in_words[ids], nodes)

    @property
    def owners(self) -> Ints:
        """The example that each token belongs to."""
        return np.repeat(np.arange(len(self.examples)), self.examples.lengths)

    @property
    def first_tokens(self) -> Ints:
        """The position in `tokens` at which each example starts."""
        return self.examples.offsets[:-1]

    @property
    def last_tokens(self) -> Ints:
        """The position in `tokens` of each example's last token."""
        return self.examples.offsets[1:] - 1

    def as_attention(self, weights: Floats) -> list[dict[str, Floats]]:
        """A weight for each token, in the form that `explain` returns."""
        return [{"attention": own} for own in np.split(weights, self.first_tokens[1:])]


def shuffled(lengths: Ints, size: int, bucket: int, rng: np.random.Generator) -> list[Ints]:
    """Cut the examples into an epoch's batches of `size`, and return the indices in each.

    The shuffled examples are sorted by length within each run of `bucket` batches. Examples of like
    length end together, so a batch takes fewer and fuller steps.
    """
    order = rng.permutation(len(lengths))
    buckets = np.arange(len(order)) // (size * bucket)
    order = order[np.lexsort([lengths[order], buckets])]  # by bucket, then by length
    starts = rng.permutation(range(0, len(order), size))
    return [order[start : start + size] for start in starts]


def by_length(lengths: Ints, tokens: int) -> list[Ints]:
    """Cut the examples into batches of like length, with about so many `tokens` in each."""
    order = np.argsort(lengths, kind="stable")
    batch_numbers = np.cumsum(lengths[order]) // tokens
    starts = np.flatnonzero(np.diff(batch_numbers)) + 1
    return [indices for indices in np.split(order, starts) if len(indices)]


def inverse(permutation: Ints) -> Ints:
    """The place of each of 0, 1, 2 and so on in `permutation`."""
    places = np.empty_like(permutation)
    places[permutation] = np.arange(len(permutation))
    return places
