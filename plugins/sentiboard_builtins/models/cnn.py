"""A convolutional network over words (Kim 2014), in NumPy.

A bank holds the filters F of one width n. It slides over the word vectors x of a text:

    response at t = x_t F_0 + x_(t+1) F_1 + ... + x_(t+n-1) F_(n-1)
    peak = the highest response, over all t
    feature = max(peak + b, 0)

Only the window with the highest response, the winner, gets a gradient from a filter.

A batch is laid out as a grid of words, with a column for each text. A blank (·) has a vector of
zeros. For width 2, and the texts "not bad film" and "dull":

    t    text 0   text 1
    0    ·        ·        ┐ window 0 hangs over the start
    1    not      dull     ┘ ┐
    2    bad      ·          ┘ window 1
    3    film     ·
    4    ·        ·        ┐ the last window is all blank, even for the longest text,
    5    ·        ·        ┘ so a text has the same peaks in any batch

A word occurs many times in a batch, so x F_k is worked out once for each distinct word. A response
is then a sum of n rows that are looked up.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from sentiboard_builtins.annotations import Count, Floats, Ints
from sentiboard_builtins.training.batches import Batch
from sentiboard_builtins.training.net import Net
from sentiboard_builtins.training.network import Network
from sentiboard_builtins.training.numpy_net import Backward, NumpyNet, glorot


@dataclass(eq=False, repr=False)
class Cnn(Network):
    """Filters over windows of words, with a softmax on each filter's highest response.

    Windows may hang over either end of a text.

    Parameters:
        widths: The widths of the windows, in words.
        filters: How many filters there are of each width.
    """

    widths: Annotated[tuple[Count, ...], Meta(min_length=1)] = (3, 4, 5)
    filters: Count = 100

    saved_as: ClassVar[str] = "cnn"

    def build(self, dim: int, classes: int, rng: np.random.Generator) -> Net:
        banks = [
            glorot(width * dim, self.filters, rng).reshape(width, dim, self.filters)
            for width in self.widths
        ]
        return NumpyNet(Convolution(banks), classes, self.dropout, rng)


class Convolution:
    """Gives the features of all the banks side by side. A bank is (width, dim, filters)."""

    def __init__(self, banks: list[Floats]) -> None:
        self.size = sum(bank.shape[2] for bank in banks)
        b = np.zeros(self.size, np.float32)
        self.weights = [*banks, b]

    def __call__(self, vectors: Floats, batch: Batch) -> tuple[Floats, Backward]:
        *banks, b = self.weights
        x = np.vstack([vectors, np.zeros_like(vectors[0])])  # (words + 1, dim); the blank is last

        peaks = []
        bank_backwards = []
        for F in banks:
            own_peaks, bank_backward = _peaks(x, F, _grid(batch, width=len(F)))
            peaks.append(own_peaks)
            bank_backwards.append(bank_backward)
        features = np.maximum(np.hstack(peaks) + b, 0)  # (texts, size)

        def backward(d_features: Floats) -> tuple[Floats, list[Floats]]:
            d_peaks = np.where(features > 0, d_features, 0)
            d_x = np.zeros_like(x)
            d_banks = []
            d_peaks_by_bank = np.hsplit(d_peaks, len(banks))
            for bank_backward, d_own_peaks in zip(bank_backwards, d_peaks_by_bank, strict=True):
                d_x_from_bank, d_F = bank_backward(d_own_peaks)
                d_x += d_x_from_bank
                d_banks.append(d_F)
            d_b = d_peaks.sum(axis=0)
            return d_x[:-1], [*d_banks, d_b]

        return features, backward


def _grid(batch: Batch, width: int) -> Ints:
    """The grid of the drawing, as rows of x: (time, texts)."""
    lengths = batch.examples.lengths
    blank = len(batch.words)
    position = np.arange(1 - width, lengths.max() + width)  # in the text, at each t
    holds_a_token = (position >= 0) & (position < lengths[:, None])  # (texts, time)
    grid = np.full((len(position), len(lengths)), blank)
    grid.T[holds_a_token] = batch.tokens
    return grid


def _peaks(
    x: Floats, F: Floats, grid: Ints
) -> tuple[Floats, Callable[[Floats], tuple[Floats, Floats]]]:
    """One bank's peaks, and the function from their gradient to those of x and F."""
    width, _, filters = F.shape
    windows = len(grid) - width + 1

    xF = x @ F  # (width, words + 1, filters)
    responses = xF[0].take(grid[:windows], axis=0)  # (windows, texts, filters)
    for k in range(1, width):
        responses += xF[k].take(grid[k : k + windows], axis=0)
    peaks = responses.max(axis=0)  # (texts, filters)

    def backward(d_peaks: Floats) -> tuple[Floats, Floats]:
        # The last window that reaches each peak. This is several times quicker than argmax.
        t = np.arange(windows, dtype=np.int32)[:, None, None]
        winners = np.multiply(responses == peaks, t).max(axis=0)  # (texts, filters)

        # A peak is the sum over k of xF[k, word k of its winner, its filter].
        each_text = np.arange(grid.shape[1])[:, None]
        each_filter = np.arange(filters)
        d_xF = np.zeros((width, len(x), filters), x.dtype)
        for k in range(width):
            words = grid[winners + k, each_text]  # (texts, filters)
            flat_places = words * filters + each_filter  # add.at is fast only on flat arrays
            np.add.at(d_xF[k].ravel(), flat_places.ravel(), d_peaks.ravel())

        d_x = (d_xF @ F.mT).sum(axis=0)
        d_F = x.T @ d_xF
        return d_x, d_F

    return peaks, backward
