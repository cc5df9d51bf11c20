"""The baselines: the reference recipes in stock NumPy and PyTorch, with their own settings.

Each takes examples and returns a function that trains for one epoch. Whatever can be done once,
such as looking words up, is done before that and is not timed.
"""

from collections import Counter
from itertools import pairwise

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from torch import nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import (
    PackedSequence,
    pack_padded_sequence,
    pad_sequence,
)

import plain

DIM, RATE, CLASSES = 50, 0.05, 3


def encoded(documents, limit=10_000):
    """Word numbers for each document, and how many there are. Rare words share the last."""
    counts = Counter(word for document in documents for word in document)
    numbers = {word: number for number, (word, _) in enumerate(counts.most_common(limit))}
    unknown = len(numbers)
    return [np.array([numbers.get(w, unknown) for w in d]) for d in documents], unknown + 1


def summed_regression(documents, y, vectors):
    def fit():
        zeros = np.zeros(DIM)
        X = [np.sum([vectors[w] for w in d if w in vectors] or [zeros], axis=0) for d in documents]
        return OneVsRestClassifier(LogisticRegression(solver="liblinear")).fit(X, y)

    return fit


def exact_lsa(counts):
    with np.errstate(divide="ignore", invalid="ignore"):
        pmi = np.log(counts * counts.sum() / np.outer(counts.sum(axis=1), counts.sum(axis=0)))
    left, singular_values, _ = np.linalg.svd(np.where(counts > 0, pmi, 0), full_matrices=False)
    return left[:, :DIM] * singular_values[:DIM]


def _softmax_step(h, target, W, b):
    """Update the classifier, and return the loss and the gradient of `h`."""
    d_logits = np.exp(h @ W + b)
    d_logits /= d_logits.sum()
    loss = -np.log(d_logits[target])
    d_logits[target] -= 1
    d_h = W @ d_logits
    W -= RATE * np.outer(h, d_logits)
    b -= RATE * d_logits
    return loss, d_h


def _uniform(rng, *shape):
    return rng.uniform(-1, 1, shape) * (6 / sum(shape)) ** 0.5


def numpy_rnn(documents, y):
    rng = np.random.default_rng(0)
    documents, words = encoded(documents)
    table = rng.uniform(-1, 1, (words, DIM))
    W_xh, W_hh = _uniform(rng, DIM, DIM), _uniform(rng, DIM, DIM)
    head = _uniform(rng, DIM, CLASSES), np.zeros(CLASSES)

    def step(inputs, target):
        h = plain.rnn_states(inputs, W_xh, W_hh)
        loss, d_h = _softmax_step(h[-1], target, *head)
        d_sums = 1 - h * h
        for d_sum in d_sums[::-1]:
            d_sum *= d_h
            d_h = W_hh @ d_sum
        W_xh[:] -= RATE * inputs.T @ d_sums
        W_hh[:] -= RATE * h[:-1].T @ d_sums[1:]
        return loss

    return lambda: np.mean([step(table[documents[i]], y[i]) for i in rng.permutation(len(y))])


def numpy_tree(trees, y):
    rng = np.random.default_rng(0)
    vectors = {word: rng.uniform(-0.5, 0.5, DIM) for tree in trees for word in tree.leaves()}
    W, b = _uniform(rng, 2 * DIM, DIM), np.zeros(DIM)
    head = _uniform(rng, DIM, CLASSES), np.zeros(CLASSES)

    def up(tree):
        """The state, then the joined children and their own results."""
        if isinstance(tree[0], str):
            return (vectors[tree[0]],)
        left, right = map(up, tree)
        pair = np.concatenate([left[0], right[0]])
        return np.tanh(pair @ W + b), pair, left, right

    def down(node, d_h):
        if len(node) > 1:
            h, pair, left, right = node
            d_sum = d_h * (1 - h * h)
            yield pair, d_sum
            d_pair = W @ d_sum
            yield from down(left, d_pair[:DIM])
            yield from down(right, d_pair[DIM:])

    def step(tree, target):
        root = up(tree)
        loss, d_h = _softmax_step(root[0], target, *head)
        if parents := list(down(root, d_h)):
            pairs, d_sums = map(np.array, zip(*parents, strict=True))
            W[:] -= RATE * pairs.T @ d_sums
            b[:] -= RATE * d_sums.sum(axis=0)
        return loss

    return lambda: np.mean([step(trees[i], y[i]) for i in rng.permutation(len(y))])


def _epochs_of(modules, logits_of, y, batches, **adam):
    optimizer = torch.optim.Adam(nn.ModuleList(modules).parameters(), fused=True, **adam)

    def step(rows):
        optimizer.zero_grad()
        logits = logits_of(rows)
        loss = cross_entropy(logits, torch.as_tensor(y[rows], device=logits.device))
        loss.backward()
        optimizer.step()
        return loss.detach()

    return lambda: float(torch.stack([step(rows) for rows in batches()]).mean())


def _cut(order, size):
    return [order[start:end] for start, end in pairwise([*range(0, len(order), size), None])]


def torch_tree(trees, y, device="cpu"):
    words = {word for tree in trees for word in tree.leaves()}
    vectors = {word: torch.rand(DIM, device=device) - 0.5 for word in sorted(words)}
    compose, head = nn.Linear(2 * DIM, DIM, device=device), nn.Linear(DIM, CLASSES, device=device)

    def state(tree):
        if isinstance(tree[0], str):
            return vectors[tree[0]]
        return torch.tanh(compose(torch.cat([state(tree[0]), state(tree[1])])))

    def logits_of(rows):
        return head(state(trees[rows[0]]))[None]

    rng = np.random.default_rng(0)
    return _epochs_of(
        [compose, head], logits_of, y, lambda: _cut(rng.permutation(len(y)), 1), lr=RATE
    )


def torch_lstm(documents, y, frozen=False, device="cpu"):
    documents, words = encoded(documents)
    ids = pad_sequence([torch.from_numpy(d) for d in documents], batch_first=True).to(device)
    lengths = torch.tensor([len(d) for d in documents])
    table = nn.Embedding(words, DIM, device=device).requires_grad_(not frozen)
    lstm = nn.LSTM(DIM, DIM, batch_first=True, device=device)
    head = nn.Linear(DIM, CLASSES, device=device)

    def logits_of(rows):
        packed = pack_padded_sequence(ids[rows], lengths[rows], True, enforce_sorted=False)
        _, (last, _) = lstm(PackedSequence(table(packed.data), *packed[1:]))
        return head(last[0])

    rng = np.random.default_rng(0)
    modules = [table, lstm, head]
    return _epochs_of(modules, logits_of, y, lambda: _cut(rng.permutation(len(y)), 1028), lr=RATE)


def torch_attention(documents, y, batch_size=128, sparse=False, device="cpu"):
    """The review recipe's biGRU, in batches sorted by length. The options are other stock ways."""
    documents, words = encoded(documents, limit=None)
    table = nn.Embedding(words, 100, sparse=sparse, device=device)
    gru = nn.GRU(100, 64, bidirectional=True, device=device)
    score, head = nn.Linear(128, 1, device=device), nn.Linear(128, 2, device=device)
    lengths = np.array([len(d) for d in documents])
    batches = _cut(np.argsort(-lengths), batch_size)
    ids = {
        rows[0]: pad_sequence([torch.from_numpy(documents[row]) for row in rows]).to(device)
        for rows in batches
    }
    modules = [gru, score, head] if sparse else [table, gru, score, head]
    if sparse:
        by_row = torch.optim.SparseAdam(table.parameters(), lr=0.0025)
        table.weight.register_post_accumulate_grad_hook(
            lambda _: by_row.step() or by_row.zero_grad()
        )

    def logits_of(rows):
        h, _ = gru(table(ids[rows[0]]))
        return head((score(h).softmax(0) * h).sum(0))

    return _epochs_of(modules, logits_of, y, lambda: batches, lr=0.0025, weight_decay=1e-4)
