import time
from pathlib import Path

import numpy as np

import sentiboard
from sentiboard.keys.digests import content_digest


def lengths(path):
    with Path("calls").open("a") as calls:
        calls.write("x")
    return np.array([len(path.read_text())])


def test_a_value_is_kept_by_content_and_rebuilt_if_damaged(write, monkeypatch, caplog):
    monkeypatch.setenv("SENTIBOARD_CACHE", "cache")
    assert sentiboard.cached(lengths, write("a.txt", "one")) == 3
    sentiboard.cached(lengths, write("b.txt", "one"))[0] = 99
    assert sentiboard.cached(lengths, Path("a.txt")) == 3
    assert Path("calls").read_text() == "x"

    (stored,) = Path("cache").rglob("*.cache")
    stored.write_bytes(stored.read_bytes()[:20])
    assert sentiboard.cached(lengths, Path("a.txt")) == 3
    assert "is damaged" in caplog.text
    assert sentiboard.cached(lengths, write("a.txt", "three")) == 5


def test_a_remembered_digest_does_not_outlive_an_edit(write, monkeypatch):
    monkeypatch.setenv("SENTIBOARD_CACHE", "cache")
    path = write("folder/inner/big.txt", "a" * 2**21)
    time.sleep(2.1)  # only a file that has settled is remembered
    before = content_digest(Path("folder"))
    assert len(list(Path("cache/sentiboard-cache/digests").iterdir())) == 1
    path.write_text("b" * 2**21)
    assert content_digest(Path("folder")) != before


class Scaler(int):
    def times(self, value):
        return self * value


def test_a_method_is_not_mistaken_for_the_same_method_of_another_object():
    assert [sentiboard.cached(Scaler(n).times, 5) for n in (2, 3)] == [10, 15]


def blocks(count):
    for number in range(count):
        yield np.full((3, number), number), str(number)


def test_what_a_generator_yields_comes_back_as_a_sequence():
    for _ in range(2):
        kept = sentiboard.cached(blocks, 3)
        assert [(a.tolist(), s) for a, s in kept] == [(a.tolist(), s) for a, s in blocks(3)]


def described(value):
    return Path(value).read_text() if isinstance(value, str) else repr(value)


def test_arguments_that_only_look_alike_are_told_apart(write):
    for mapping in ({"a": 1, "b": 2}, {"b": 2, "a": 1}, {1: 2}, {"1": 2}):
        assert sentiboard.cached(described, mapping) == repr(mapping)
    array = np.array([None])
    for word in ("good", "evil"):
        array[0] = None
        array[0] = word.upper()
        assert word.upper() in sentiboard.cached(described, array)
        write("word.txt", word)
        assert sentiboard.cached(described, "word.txt") == word
