import json

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from helpers import noisy, stored


def first_row(board):
    return json.loads(board.render("json", per_class=True))["rows"][0]


def test_confused_pairs_are_the_largest_cells_off_the_diagonal():
    rng = np.random.default_rng(0)
    gold = np.arange(3000) % 150
    seeds = np.where(rng.random((2, 3000)) < 0.4, rng.integers(147, 150, size=(2, 3000)), gold)
    pairs = first_row(stored(gold, {"a": seeds}))["confused_pairs"]

    grid = np.mean([confusion_matrix(gold, own) for own in seeds], axis=0)
    np.fill_diagonal(grid, 0)
    assert [pair["examples"] for pair in pairs] == sorted(grid.flat, reverse=True)[:10]
    for pair in pairs:
        cell = grid[int(pair["gold"][5:]), int(pair["predicted"][5:])]
        assert pair["examples"] == cell
        assert pair["share_of_class"] == pytest.approx(cell / 20)
        assert pair["share_of_mistakes"] == pytest.approx(cell / grid.sum())


@pytest.fixture
def board():
    """Confidences of 0.55, 0.9 and 1 are right 1 time in 2, 3 in 4 and 4 in 4."""
    gold = np.array([0, 1, 0, 0, 0, 1, 0, 0, 0, 0])
    confidences = np.array([0.55] * 2 + [0.9] * 4 + [1] * 4, np.float32)
    probabilities = np.column_stack([confidences, 1 - confidences])
    return stored(gold, {"sure": [probabilities] * 2, "mute": [1 - gold] * 2})


def test_each_threshold_decides_the_examples_at_or_above_it(board):
    thresholds = {one.pop("confidence"): one for one in first_row(board)["thresholds"]}
    assert list(thresholds) == [0, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
    assert thresholds[0] == {"decided": 10, "share": 1, "accuracy": 0.8}
    assert thresholds[0.9] == {"decided": 8, "share": 0.8, "accuracy": 0.875}
    assert thresholds[0.95] == {"decided": 4, "share": 0.4, "accuracy": 1}


def test_reliability_sets_confidence_beside_accuracy(board):
    assert first_row(board)["reliability"] == [
        pytest.approx(
            {"low": 0.5, "high": 0.6, "examples": 2, "confidence": 0.55, "accuracy": 0.5}
        ),
        pytest.approx(
            {"low": 0.9, "high": 1, "examples": 8, "confidence": 0.95, "accuracy": 0.875}
        ),
    ]


@pytest.mark.parametrize("format", ["table", "markdown"])
def test_tables_have_the_mistakes_only_when_asked(board, format):
    text = " ".join(board.render(format, per_class=True).replace("|", " ").split())
    assert "sure class1 class0 2 100% 100%" in text
    assert "0.9 to 1.0 8 0.950 0.875" in text
    assert "0.90 or more 8 80% 0.875" in text
    assert "no confidence: mute." in text
    assert "confidence" not in board.render(format) + board.render("json")


def test_class_names_stay_text():
    gold = np.arange(30) % 2
    board = stored(gold, {"a": noisy(gold, 0.5, 2)}, classes=["<i>|x", "\x1b[31m"])
    for format in ("markdown", "html"):
        assert "<i>" not in board.render(format, per_class=True)
    for format in ("table", "markdown", "html"):
        assert "\x1b" not in board.render(format, per_class=True)
