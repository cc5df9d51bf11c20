"""The parameters that `imdb` and `lsa` share."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from sentiboard_builtins.annotations import Count
from sentiboard_builtins.featurizers.word_vectors import WordVectors, select
from sentiboard_builtins.vectors.cooccurrence import Settings, Table


@dataclass(eq=False, repr=False, kw_only=True)
class CountVectors(WordVectors):
    """A subclass sets `vocabulary_` and `vectors_` in `fit`.

    Parameters:
        dim: The size of each vector.
        window: Two words count as a pair if they are at most this far apart.
        weighting: `flat` counts each pair as 1, and `scaled` as 1 / distance.
        positive: Whether to set negative PMI to zero.
        words: How many of the commonest words to count. Memory grows with the square of this.
    """

    dim: Count = 50
    window: Annotated[int, Meta(ge=1, le=1000)] = 20
    weighting: Literal["flat", "scaled"] = "flat"
    positive: bool = False
    words: Annotated[int, Meta(ge=2, le=20_000)] = 5000

    @property
    def settings(self) -> Settings:
        return self.words, self.window, self.weighting == "scaled", self.positive, self.dim

    def look_up(self, words: list[str]) -> Table:
        return select(self.vocabulary_, self.vectors_, words)

    def whole_table(self) -> Table:
        return list(self.vocabulary_), self.vectors_
