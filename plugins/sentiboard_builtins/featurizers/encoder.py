"""Vectors for texts, or for words in their context, from a frozen transformer."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np

from sentiboard import Corpus, Examples, Sequences, Trees, cached_by_text
from sentiboard_builtins.annotations import Count, Floats
from sentiboard_builtins.encoding.in_context import names_in_context
from sentiboard_builtins.encoding.texts import TextEmbedder
from sentiboard_builtins.encoding.tiles import use_tiles
from sentiboard_builtins.encoding.words import WordEmbedder, as_text
from sentiboard_builtins.precision import machine
from sentiboard_builtins.pretrained import Pretrained
from sentiboard_builtins.saving import State

_FEW_TEXTS = 16  # up to so many are encoded without a look at the cache
_WORD_LENGTH = 5.0  # about that of a GloVe vector, which the networks' defaults suit


@dataclass(eq=False, repr=False)
class Encoder(Pretrained):
    """A frozen transformer's vector for each text, or for each word in its context.

    `name` is a model on the Hugging Face hub, or a folder. Vectors are cached by text, and
    standardised on the training texts.

    Parameters:
        layer: Uses the states after this many layers, and does not load the later ones. A model
            that ends with a normalisation, as T5 does, still applies it.
        pooling: `declared` makes a text's vector in the way that the model's own files describe.
            `mean` ignores those files, and takes the mean state.
    """

    _: KW_ONLY
    layer: Count | None = None
    pooling: Literal["declared", "mean"] = "declared"
    view: Literal["matrix", "sequences", "trees"] = "matrix"

    reads: ClassVar[str] = "examples"
    memory_per_byte: ClassVar[float] = 2  # the weights as they are loaded, and as they are used
    offers: ClassVar[tuple[str, ...]] = ("matrix", "sequences", "trees")
    saved_as: ClassVar[str] = "encoder"
    learnt: ClassVar[tuple[str, ...]] = ("mean_", "scale_")

    _caches = True

    def fit(self, X: Examples | list[str], y: object = None) -> Self:
        vars(self).pop("_loaded", None)  # a parameter may have changed since
        vectors = self._vectors(X)
        self.mean_ = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        vectors -= self.mean_
        spread = np.sqrt(np.square(vectors, out=vectors).mean(axis=0, dtype=np.float64))
        # A text then has about unit length, so that a model's default penalty suits it.
        length = 1.0 if self.view == "matrix" else _WORD_LENGTH
        self.scale_ = (spread.astype(np.float32) + 1e-6) * vectors.shape[1] ** 0.5 / length
        return self

    def transform(self, X: Examples | list[str]) -> Floats | Sequences:
        nothing = np.zeros((0, len(self.mean_)), np.float32)
        vectors: Floats = self._vectors(X) if len(X) else nothing
        vectors -= self.mean_  # in place, since those of words can take a gigabyte
        vectors /= self.scale_
        if self.view == "matrix":
            return vectors

        corpus = _corpus(X)
        names = []
        for words in corpus.tokens():
            names += names_in_context(words, as_text(words))
        ids = np.arange(len(names), dtype=np.int32)  # each token is a word of its own
        fields: dict[str, Any] = {"vocabulary": tuple(names), "ids": ids, "vectors": vectors}
        if self.view == "sequences":
            return Sequences(**fields, offsets=corpus.offsets)
        if corpus.children is None:
            raise ValueError("the trees view needs examples with parse trees")
        return Trees(**(vars(corpus) | fields))

    @classmethod
    def restored(cls, state: State) -> Self:
        """A saved model may meet millions of private texts, so it keeps none in the cache."""
        encoder = super().restored(state)
        encoder._caches = False
        return encoder

    @property
    def file_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.folder().glob("*.safetensors"))

    def __getstate__(self) -> dict[str, Any]:
        """Leave the model out of a pickle, which is then small. It is loaded again when needed."""
        return {name: value for name, value in vars(self).items() if name != "_loaded"}

    def _vectors(self, X: Examples | list[str]) -> Floats:
        """A new array, with a row for each text in the matrix view, or else for each token."""
        if self.view == "matrix":
            texts = X.texts if isinstance(X, Examples) else X
            return np.stack(self._encode(list(texts)))
        documents = list(_corpus(X).tokens())
        encoded = self._encode([as_text(words) for words in documents])
        # An empty text comes back as one blank word, which this cuts off.
        pairs = zip(encoded, documents, strict=True)
        return np.concatenate([vectors[: len(words)] for vectors, words in pairs])

    def _encode(self, texts: list[str]) -> list[Floats]:
        """A few texts skip the cache, and the model is kept, so that `predict` is quick."""
        embedder: Any = TextEmbedder if self.view == "matrix" else WordEmbedder
        are_many = len(texts) > _FEW_TEXTS
        if are_many and self._caches:
            return cached_by_text(embedder, texts, *self._arguments())
        if "_loaded" not in vars(self):
            self._loaded = embedder(*self._arguments())
        use_tiles(self._loaded.frozen.transformer.model, are_many)
        vectors: list[Floats] = self._loaded(texts)
        return vectors

    def _arguments(self) -> list[Any]:
        """Those of the embedder."""
        folder = self.folder()
        device = self.place()
        shared = [folder, self.layer, self.max_tokens, self.rounding(), device, machine(device)]
        if self.view != "matrix":
            return shared
        if self.pooling == "declared":
            for snapshot in self.depends_on():
                snapshot.fetch_declarations(folder)
        return [*shared, self.pooling]


def _corpus(X: Examples | list[str]) -> Corpus:
    return X.corpus if isinstance(X, Examples) else Corpus.from_texts(X)
