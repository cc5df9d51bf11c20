"""A convolutional network over words (Kim 2014), in NumPy."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from sentiboard_builtins.annotations import Count, Floats
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.network import Network
from sentiboard_builtins.training.numpy_net import Backward, NumpyNet, glorot


@dataclass(eq=False, repr=False)
class Cnn(Network):
    """Filters over windows of words, with a softmax on each filter's highest response.

    There are `filters` for each of the `widths`. Windows may hang over either end of a text.
    """

    widths: Annotated[tuple[Count, ...], Meta(min_length=1)] = (3, 4, 5)
    filters: Count = 100

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        banks = [glorot(n * dim, self.filters, rng).reshape(n, dim, -1) for n in self.widths]
        return NumpyNet(Convolution(banks), classes, self.dropout, rng)


class Convolution:
    """Each distinct word meets the filters once, and only the winning windows get a gradient."""

    def __init__(self, banks: list[Floats]) -> None:
        self.size = sum(bank.shape[2] for bank in banks)  # a bank is (width, dim, filters)
        self.weights = [*banks, np.zeros(self.size, np.float32)]

    def __call__(self, vectors: Floats, batch: Batch) -> tuple[Floats, Backward]:
        *banks, b = self.weights
        lengths, blank = batch.examples.lengths, len(vectors)
        table, margin = np.vstack([vectors, 0 * vectors[0]]), max(map(len, banks)) - 1
        words = np.full((lengths.max() + 2 * margin, len(lengths)), blank)  # (time, examples)
        words[margin:].T[np.arange(len(words) - margin) < lengths[:, None]] = batch.tokens

        peaks, winners = [], []
        for bank in banks:
            projected = table @ bank  # (width, words, filters)
            # So many windows that the last is all blank: then a longer batch adds nothing new.
            text = np.vstack([words[margin + 1 - len(bank) :], np.full_like(words[:1], blank)])
            windows = len(text) - len(bank) + 1
            sums = projected[0].take(text[:windows], axis=0)  # (windows, examples, filters)
            for place in range(1, len(bank)):
                sums += projected[place].take(text[place : place + windows], axis=0)
            peaks.append(sums.max(axis=0))
            winners.append((text, sums))
        features = np.maximum(np.hstack(peaks) + b, 0)

        def backward(d_features: Floats) -> tuple[Floats, list[Floats]]:
            d_sums, d_table, d_banks = d_features * (features > 0), np.zeros_like(table), []
            parts = zip(banks, peaks, winners, np.hsplit(d_sums, len(banks)), strict=True)
            for bank, peak, (text, sums), d_peak in parts:
                (width, _, filters), steps = bank.shape, np.arange(len(sums), dtype=np.int32)
                starts = ((sums == peak) * steps[:, None, None]).max(axis=0)  # (examples, filters)
                places = np.arange(width)[:, None, None]
                met = text[starts + places, np.arange(len(lengths))[:, None]]
                cells = (places * len(table) + met) * filters + np.arange(filters)
                d_projected = np.zeros((width, len(table), filters), table.dtype)
                np.add.at(d_projected.ravel(), cells.ravel(), np.tile(d_peak.ravel(), width))
                d_banks.append(table.T @ d_projected)
                d_table += (d_projected @ bank.mT).sum(axis=0)
            return d_table[:blank], [*d_banks, d_sums.sum(axis=0)]

        return features, backward
