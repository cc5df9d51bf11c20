"""The networks for one example at a time, as a textbook writes them. Batched ones must agree."""

import numpy as np
import torch


def rnn_states(inputs, W_xh, W_hh):
    h = np.zeros(len(W_hh))
    states = []
    for x in inputs:
        h = np.tanh(x @ W_xh + h @ W_hh)
        states.append(h)
    return np.array(states)


def attend(states, w):
    weights = np.exp(states @ w)
    return weights / weights.sum() @ states


def compose(tree, vector_of, W, b):
    """The state of every node of an `nltk.Tree`, children before parents."""
    if isinstance(tree[0], str):
        return [vector_of(tree[0])]
    left, right = (compose(child, vector_of, W, b) for child in tree)
    return [*left, *right, np.tanh(np.concatenate([left[-1], right[-1]]) @ W + b)]


def stock_states(layers, inputs):
    """(tokens, directions, hidden) from torch's own modules, unpacked and unbatched."""
    states = torch.as_tensor(inputs)
    for layer in layers:
        states, _ = layer(states)
    return states.view(len(states), -1, layers[0].hidden_size)
