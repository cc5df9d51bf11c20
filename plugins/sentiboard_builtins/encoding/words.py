"""A vector for each word of a text, in its context."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sentiboard import InputError
from sentiboard_builtins.annotations import Floats, Ints
from sentiboard_builtins.encoding.frozen import Frozen

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_QUOTES = {"``": '"', "''": '"'}


def as_text(words: Sequence[str]) -> str:
    """The words without a treebank's escapes, with a space between each two and nowhere else."""
    return " ".join(map(_plain, words))


def _plain(word: str) -> str:
    word = _BRACKETS.get(word) or _QUOTES.get(word) or word
    return word.replace("\\/", "/").replace("\\*", "*").replace(" ", "\N{NO-BREAK SPACE}")


class WordEmbedder:
    """Gives each word of a text from `as_text` the mean state of its pieces: (words, hidden).

    A text with more than `max_tokens` pieces is read in several windows, one after another. A word
    that has no pieces, such as a control character, gets zeros. `machine` is for the cache's key.
    """

    def __init__(
        self,
        folder: Path,
        layer: int | None,
        max_tokens: int,
        precision: str,
        device: str,
        machine: str,
    ) -> None:
        self.frozen = Frozen.load(folder, layer, max_tokens, precision, device)
        if not getattr(self.frozen.transformer.tokenizer, "is_fast", False):
            raise InputError(
                f"the tokenizer of {folder} cannot say which word a piece belongs to, "
                "so this encoder suits only models that take a matrix, such as logreg"
            )

    def __call__(self, texts: list[str]) -> list[Floats]:
        transformer = self.frozen.transformer
        windows = transformer.tokenizer(
            texts,
            truncation=True,
            max_length=transformer.max_tokens,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_special_tokens_mask=True,
        )
        documents = [ids or [0] for ids in windows["input_ids"]]
        states = dict(self.frozen.states(documents))

        hidden = transformer.model.config.hidden_size
        totals = [np.zeros((text.count(" ") + 1, hidden), np.float32) for text in texts]
        counts = [np.zeros((len(total), 1), np.float32) for total in totals]
        for window, index in enumerate(windows["overflow_to_sample_mapping"]):
            is_special = np.array(windows["special_tokens_mask"][window], dtype=bool)
            pieces = np.flatnonzero(~is_special)
            spans = [windows["offset_mapping"][window][piece] for piece in pieces]
            words = _words_at(spans, texts[index])
            for word, state in zip(words, states[window].numpy()[pieces], strict=True):
                totals[index][word] += state
                counts[index][word] += 1
        return [total / np.maximum(count, 1) for total, count in zip(totals, counts, strict=True)]


def _words_at(spans: list[tuple[int, int]], text: str) -> Ints:
    """The word that each span of characters lies in. A space counts with the word after it."""
    spaces = [position for position, character in enumerate(text) if character == " "]
    starts = [start for start, _ in spans]
    return np.searchsorted(spaces, starts, side="right")
