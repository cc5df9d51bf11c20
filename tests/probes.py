"""Components that show what the harness does to them. They import little, to start fast."""

import ctypes
import json
import os
import random
import re
import subprocess
import sys
import time
import uuid
from pathlib import Path

import numpy as np

import sentiboard


def note(event, value):
    """Whole or not at all, since a test may be looking. See `helpers.sightings`."""
    draft = Path(os.environ["SIGHTINGS"], f"{event}-{time.time_ns()}-{uuid.uuid4().hex}")
    draft.write_text(json.dumps(value))
    draft.rename(draft.with_suffix(".json"))


def card_and_pid():
    time.sleep(0.3)
    return os.environ.get("CUDA_VISIBLE_DEVICES"), os.getpid()


def numbered(rare_in_test: bool = True):
    """Every text has a word of its own, which names its split."""

    def split(name, size, classes):
        labels = [classes[number % len(classes)] for number in range(size)]
        trees = [f"({c} ({c} {name}{n}) (a {c}ish))" for n, c in enumerate(labels)]
        return sentiboard.Examples(trees=trees)

    test = split("test", 30, "abc" if rare_in_test else "ab")
    return sentiboard.Dataset(split("train", 90, "abc"), split("dev", 30, "abc"), test)


def lines(path: Path):
    note("load", str(path))
    labels, texts = zip(
        *(line.split(" ", 1) for line in path.read_text().splitlines()), strict=True
    )
    return sentiboard.Dataset(sentiboard.Examples(texts=texts, labels=labels))


class Spy:
    def __init__(self, reads: str = "text"):
        self.reads = reads

    def _shown(self, X):
        if self.reads == "corpus":
            return {"vocabulary": list(X.vocabulary), "fields": sorted(vars(X))}
        return [str(example) for example in X]

    def fit(self, X, y):
        note("fit", self._shown(X))

    def transform(self, X):
        note("transform", self._shown(X))
        return np.ones((len(X), 1))


class Noise:
    """Depends on the seed without having a `random_state`."""

    def __init__(self):
        self.draws = np.random.randint(3, size=(1000, 1))

    def fit(self, X, y):
        pass

    def transform(self, X):
        return self.draws[: len(X)].copy()


class Echo:
    """Predicts its first feature, and then spoils its inputs."""

    def fit(self, X, y):
        self.offset = int(X[0, 0] + y[0])
        X += 1
        y += 1

    def predict(self, X):
        predictions = (X[:, 0] + self.offset) % 3
        X += 1
        return predictions


class Stopper:
    takes = ("text", "matrix")
    uses_node_labels = True

    def fit(self, X, y, dev=None, node_labels=None):
        note(
            "stopper",
            {
                "train": [*map(str, X)],
                "dev": dev and [*map(str, dev[0])],
                "trees": len(node_labels),
            },
        )

    def predict(self, X):
        return [0] * len(X)


class Dice:
    """Predicts from every source of randomness that a careless model might use."""

    takes = "text"

    def __init__(self, sides: int = 2, name: str = ""):
        self.sides, self.name = sides, name

    def fit(self, X, y):
        note("dice", {"train": X, "pid": os.getpid()})
        print("a plugin that prints")

    def predict(self, X):
        note("scored", X)
        draws = [hash(x) + random.randrange(99) + np.random.randint(99) for x in X]
        return np.array(draws) % self.sides


class Answer:
    takes = "text"

    def __init__(self, value=0, extra: int = 0):
        self.value, self.extra = value, extra

    def fit(self, X, y):
        pass

    def predict(self, X):
        return [float("nan") if self.value == "nan" else self.value] * (len(X) + self.extra)


class Learner(Answer):
    """Answers the class that a text's first word had in training, and tells what it was shown."""

    def fit(self, X, y, dev=None):
        self.seen = {"train": X, "labels": y.tolist(), "stop": dev and dev[0], "value": self.value}
        self.classes = {text.split()[0]: label for text, label in zip(X, y, strict=True)}

    def predict(self, X):
        note("learner", self.seen | {"scored": X})
        return [self.classes.get(text.split()[0], self.value) for text in X]

    def predict_proba(self, X):
        answers = [self.classes.get(text.split()[0], self.value) for text in X]
        size = max(self.seen["labels"]) + 1
        return 0.1 / size + 0.9 * np.eye(size)[answers]


class Hasty(Learner):
    """A learner that never stops early."""

    def fit(self, X, y):
        super().fit(X, y)


class Faulty(Answer):
    """Goes wrong on seed 1, unless a file called `mended` exists."""

    def __init__(self, how: str = "raises", random_state=None):
        super().__init__()
        self.how, self.seed = how, random_state

    def fit(self, X, y):
        if self.seed != 1 or Path("mended").exists():
            return
        note("fault", os.getpid())
        print("last words")
        if self.how == "exits":
            sys.exit(3)
        if self.how == "dies":
            os._exit(9)
        if self.how == "hangs":
            time.sleep(120)
        if self.how == "segfaults":
            ctypes.string_at(0)
        if self.how == "killed":
            os.kill(os.getpid(), 9)  # as the kernel does when memory runs out
        if self.how == "orphans" and os.fork():
            os._exit(9)
        if self.how in ("spins", "orphans"):
            note(
                "child",
                subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"]).pid,
            )
            re.match("(a*)*b", "a" * 60)  # which never lets go of the GIL
        if self.how in ("nan", "short"):
            self.value, self.extra = ("nan", 0) if self.how == "nan" else (0, -1)
            return
        raise ZeroDivisionError("seed one is cursed")


class Slow(Answer):
    """Guesses by its seed, after a while."""

    def __init__(self, seconds: float = 0.1, random_state=None):
        self.seconds, self.seed = seconds, random_state

    def predict(self, X):
        time.sleep(self.seconds)
        return np.random.default_rng(self.seed).integers(3, size=len(X))


class Vandal(Answer):
    """Predicts from the state of its process, and then changes it."""

    def predict(self, X):
        state = [Path.cwd().name, os.environ.get("VANDAL"), np.geterr(), random.random()]
        os.chdir("..")
        os.environ["VANDAL"] = "was here"
        np.seterr(all="raise")
        return [random.Random(f"{state}{x}").randrange(3) for x in X]


class Placed(Answer):
    def __init__(self, device="cpu"):
        super().__init__(int(device == "cuda"))

    def fit(self, X, y):
        self.history_ = [{"card": int(os.environ.get("CUDA_VISIBLE_DEVICES", -1))}]


class Homely(Placed):
    gains_from_gpu = False


@sentiboard.hookimpl
def sentiboard_datasets():
    return {"numbered": numbered, "lines": lines}


@sentiboard.hookimpl
def sentiboard_featurizers():
    return {"spy": Spy, "noise": Noise}


@sentiboard.hookimpl
def sentiboard_models():
    models = [Echo, Stopper, Dice, Answer, Learner, Hasty, Faulty, Slow, Vandal, Placed, Homely]
    return {model.__name__.lower(): model for model in models}
