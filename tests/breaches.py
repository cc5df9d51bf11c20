"""For each rule of the contract, a component that breaks it."""

import os

import numpy as np

import sentiboard


class Sound:
    """Counts how often each word comes with each class."""

    takes = "text"

    def fit(self, X, y):
        self.counts = {}
        self.count(X, y)

    def count(self, X, y):
        for text, label in zip(X, y, strict=True):
            for word in text.split():
                self.counts.setdefault(word, np.ones(3))[label] += 1

    def evidence(self, text):
        shares = [self.counts[w] / self.counts[w].sum() for w in text.split() if w in self.counts]
        return np.prod([np.ones(3), *shares], axis=0)

    def predict_proba(self, X):
        table = np.array([self.evidence(text) for text in X])
        return table / table.sum(axis=1, keepdims=True)

    def predict(self, X):
        return Sound.predict_proba(self, X).argmax(axis=1)


class Names(Sound):
    def predict(self, X):
        return ["positive"] * len(X)


class Scores(Sound):
    def predict_proba(self, X):
        return np.log(super().predict_proba(X))


class Unseeded(Sound):
    def evidence(self, text):
        return super().evidence(text) * [1, 1, 1 + os.getpid() % 1000 / 1000]


class Normalising(Sound):
    def predict_proba(self, X):
        table = super().predict_proba(X)
        table /= table.mean(axis=0)
        return table / table.sum(axis=1, keepdims=True)


class Spoiling(Sound):
    def fit(self, X, y):
        super().fit(X, y)
        y[:] = 0


class Hoarding(Sound):
    def __init__(self):
        self.counts = {}

    def fit(self, X, y):
        self.count(X, y)


class Dividing(Sound):
    def evidence(self, text):
        return super().evidence(text) / len(text.split())


class Misaligned(Sound):
    def fit(self, X, y):
        super().fit(sorted(X), y)


class Centring:
    def fit(self, X, y):
        self.words = sorted({word for text in X for word in text.split()})

    def transform(self, X):
        counts = np.array([[text.split().count(word) for word in self.words] for text in X])
        return counts - counts.mean(axis=0)


def drifting():
    texts = [f"{n} of process {os.getpid()}" for n in range(60)]
    return sentiboard.Dataset(sentiboard.Examples(texts=texts, labels="ab" * 30))


def leaking():
    examples = sentiboard.Examples(texts=[*map(str, range(60))], labels="ab" * 30)
    return sentiboard.Dataset(examples, test=examples)


@sentiboard.hookimpl
def sentiboard_datasets():
    return {"drifting": drifting, "leaking": leaking}


@sentiboard.hookimpl
def sentiboard_featurizers():
    return {"centring": Centring}


@sentiboard.hookimpl
def sentiboard_models():
    return {model.__name__.lower(): model for model in [Sound, *Sound.__subclasses__()]}
