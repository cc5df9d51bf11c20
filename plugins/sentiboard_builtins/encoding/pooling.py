"""The ways to pool the states of one text, (tokens, hidden), under sentence-transformers' names.

Each leaves out the tokens before `first`, which are those of a prompt.
"""

from collections.abc import Callable

import torch
from torch import Tensor


def _first_token(states: Tensor, first: int) -> Tensor:
    return states[first]


def _last_token(states: Tensor, first: int) -> Tensor:
    return states[-1]


def _maximum(states: Tensor, first: int) -> Tensor:
    return states[first:].amax(0)


def _mean(states: Tensor, first: int) -> Tensor:
    return states[first:].mean(0)


def _sum_over_root_of_length(states: Tensor, first: int) -> Tensor:
    root: float = (len(states) - first) ** 0.5
    return states[first:].sum(0) / root


def _mean_weighted_by_position(states: Tensor, first: int) -> Tensor:
    positions = torch.arange(first + 1, len(states) + 1)
    return (positions[:, None] * states[first:]).sum(0) / positions.sum()


POOLINGS: dict[str, Callable[[Tensor, int], Tensor]] = {
    "cls": _first_token,
    "lasttoken": _last_token,
    "max": _maximum,
    "mean": _mean,
    "mean_sqrt_len_tokens": _sum_over_root_of_length,
    "weightedmean": _mean_weighted_by_position,
}
