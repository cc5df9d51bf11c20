"""Sentence vectors from a frozen transformer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch

from sentiboard import cached
from sentiboard_builtins.annotations import Floats
from sentiboard_builtins.pretrained import Pretrained, Transformer


@dataclass(eq=False, repr=False)
class Encoder(Pretrained):
    """A frozen transformer's mean state for each text, standardised on the training texts.

    `name` is a model on the Hugging Face hub, or a folder. The vectors are cached.
    """

    def fit(self, X: list[str], y: object = None) -> Self:
        vectors = self._vectors(X)
        self.mean_ = vectors.mean(axis=0)
        # Each example then has about unit length, so that a model's default penalty suits it.
        self.scale_ = (vectors.std(axis=0) + 1e-6) * vectors.shape[1] ** 0.5
        return self

    def transform(self, X: list[str]) -> Floats:
        standardised: Floats = (self._vectors(X) - self.mean_) / self.scale_
        return standardised

    def _vectors(self, X: list[str]) -> Floats:
        settings = self.max_tokens, self.precision, self.place(), torch.get_num_threads()
        return np.asarray(cached(_sentence_vectors, self.folder(), list(X), *settings))


def _sentence_vectors(
    folder: Path, texts: list[str], max_tokens: int, precision: str, device: str, threads: int
) -> Floats:
    """`threads` changes the rounding, so it is an argument for the sake of the cache's key."""
    transformer = Transformer(folder, max_tokens, precision, device)
    transformer.train_only(None)
    return transformer.encode(texts)
