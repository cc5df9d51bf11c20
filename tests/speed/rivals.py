"""Each strong baseline beside a stock version of itself. Each returns (stock, ours) in seconds."""

import numpy as np
import torch
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC
from torch import nn

import sentiboard
from measuring import seconds_of
from sentiboard_builtins.encoding.texts import TextEmbedder
from sentiboard_builtins.featurizers import imdb, mittens
from sentiboard_builtins.featurizers.concat import Concat
from sentiboard_builtins.featurizers.glove import Glove
from sentiboard_builtins.featurizers.ngrams import Ngrams
from sentiboard_builtins.models import tree_lstm
from sentiboard_builtins.models.cnn import Cnn
from sentiboard_builtins.models.finetune import Finetune
from sentiboard_builtins.models.nbsvm import Nbsvm
from sentiboard_builtins.models.torch_module import torch_model
from sentiboard_builtins.pretrained import Transformer
from sentiboard_builtins.vectors import cooccurrence

SST = sentiboard.load("sst5")
TRAIN, Y = SST.train, SST.train.class_indices(SST.classes)
MINILM, SENTENCES = "sentence-transformers/all-MiniLM-L6-v2", 640


def _epoch(model, view, **extras):
    X = Glove(view=view).fit(TRAIN.corpus).transform(TRAIN.corpus)
    return min(epoch["seconds"] for epoch in model.fit(X, Y, **extras).history_)


def tree_lstm_epoch():
    """The stock version is the same model on the same loop, batched by height in autograd."""
    model = tree_lstm.TreeLstm(subtrees=True, epochs=2, device="cpu")
    labels = TRAIN.node_labels(SST.classes)
    ours = _epoch(model, "trees", node_labels=labels)
    tree_lstm.TreeLstmModule.forward = tree_lstm.TreeLstmModule.stock
    return _epoch(model, "trees", node_labels=labels), ours


class StockCnn(nn.Module):
    def __init__(self, dim, classes):
        super().__init__()
        self.banks = nn.ModuleList(nn.Conv1d(dim, 100, n, padding=n - 1) for n in (3, 4, 5))
        self.top = nn.Linear(300, classes)

    def forward(self, vectors):
        peaks = [bank(vectors.mT).max(dim=2).values for bank in self.banks]
        return self.top(torch.cat(peaks, dim=1).relu())


def cnn_epoch():
    stock = torch_model(StockCnn)(epochs=2, device="cpu")
    return _epoch(stock, "sequences"), _epoch(Cnn(epochs=2), "sequences")


def nbsvm_fit():
    def stock():
        X = CountVectorizer(ngram_range=(1, 2), binary=True, token_pattern=r"\S+").fit_transform(
            TRAIN.texts
        )
        for label in range(5):
            p, q = (1 + X[side].sum(axis=0) for side in (label == Y, label != Y))
            LinearSVC().fit(X.multiply(np.log(p / p.sum() / (q / q.sum()))).tocsr(), label == Y)

    def ours():
        Nbsvm().fit(Ngrams(2, "counts").fit_transform(TRAIN.corpus), Y)

    return _quickest(stock, ours)


def concat_fit():
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\S+")
    union = make_union(words, TfidfVectorizer(analyzer="char", ngram_range=(1, 4)))
    concat = Concat(Ngrams(2), Ngrams(4, unit="character"))
    return _quickest(
        lambda: union.fit_transform(TRAIN.texts), lambda: concat.fit(TRAIN, Y).transform(TRAIN)
    )


def mittens_steps(steps=20):
    corpus = sentiboard.cached(imdb.imdb_corpus, [folder.fetch() for folder in imdb.FOLDERS])
    counts = cooccurrence.cooccurrences(corpus, 5000, 10, True)[1].astype(np.float32)
    start = np.random.default_rng(0).normal(0, 0.5, (5000, 50)).astype(np.float32)

    def stock():
        weights, logs = np.minimum(counts / 100, 1) ** 0.75, np.log(counts + (counts == 0))
        w, c, b, d = free = [start / 2, start / 2, 0 * start[:, 0], 0 * start[:, 0]]
        squares = [np.full_like(part, 0.1) for part in free]
        for _ in range(steps):
            errors, pull = weights * (w @ c.T + b[:, None] + d - logs), 0.1 * (w + c - start)
            halves = [errors @ c + pull, errors.T @ w + pull, errors.sum(1), errors.sum(0)]
            for part, square, half in zip(free, squares, halves, strict=True):
                square += (2 * half) ** 2
                part -= 0.05 * 2 * half / square**0.5

    return seconds_of(stock), seconds_of(mittens.mittens, counts, start, np.full(5000, 0.1), steps)


def transformer_pass(training, precision):
    """The stock version takes padded batches of 32 as they come, in float32."""
    from transformers import AutoModelForSequenceClassification

    tuner = Finetune(MINILM, precision=precision, device="cpu", epochs=1)
    tuner.revision = tuner.pinned()["revision"]
    ours, texts = Transformer(tuner.folder(), 256, precision, "cpu"), list(TRAIN.texts[:SENTENCES])
    model = AutoModelForSequenceClassification.from_pretrained(tuner.folder(), num_labels=5)
    adam = torch.optim.AdamW(model.train(training).parameters(), 3e-5, fused=True)

    @torch.set_grad_enabled(training)
    def stock():
        for first in range(0, SENTENCES, 32):
            batch = ours.tokenizer(texts[first : first + 32], padding=True, return_tensors="pt")
            loss = model(**batch, labels=torch.tensor(Y[first : first + 32])).loss
            if training:
                loss.backward()
                nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                adam.step()
                adam.zero_grad()

    if training:
        return seconds_of(stock), tuner.fit(texts, Y[:SENTENCES]).history_[0]["seconds"]
    embedder = TextEmbedder(tuner.folder(), None, 256, precision, "cpu", "", "declared")
    return seconds_of(stock), seconds_of(embedder, texts)


def _quickest(*functions):
    return [min(seconds_of(function) for _ in range(3)) for function in functions]
