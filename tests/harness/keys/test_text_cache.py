"""Each text is computed once, whoever asks for it and whatever goes wrong."""

import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module, reload
from pathlib import Path

import pytest

import sentiboard
from sentiboard import InputError, cached_by_text
from sentiboard.folders import cache_folder
from sentiboard.keys import text_cache

MODULE = """
import numpy as np

computed = []


def before(texts):
    pass


def codes(shift):
    shift = int(shift if isinstance(shift, int) else shift.read_text())

    def compute(texts):
        before(texts)
        computed.extend(texts)
        return [np.array([ord(letter) + shift for letter in text], int) for text in texts]

    return compute
"""


@pytest.fixture
def letters(write, monkeypatch, tmp_path):
    monkeypatch.setenv("SENTIBOARD_CACHE", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(write("letter_codes.py", MODULE).parent)
    text_cache._code_of.cache_clear()
    return reload(import_module("letter_codes"))


def codes(letters, texts, shift=0):
    return [array.tolist() for array in cached_by_text(letters.codes, texts, shift)]


def test_only_new_texts_are_computed(letters):
    assert codes(letters, ["ab", "", "ab"]) == [[97, 98], [], [97, 98]]
    assert codes(letters, ["ba", "ab"]) == [[98, 97], [97, 98]]
    assert sorted(letters.computed) == ["", "ab", "ba"]
    assert codes(letters, ["ab"], shift=1) == [[98, 99]]


def test_a_file_counts_by_its_content(letters, write):
    shift = Path(write("shift.txt", "1"))
    assert codes(letters, ["a"], shift) == [[98]]
    shift.write_text("2")
    assert codes(letters, ["a"], shift) == [[99]]
    letters.before = lambda texts: shift.write_text("3")
    with pytest.raises(InputError, match="a file changed"):
        codes(letters, ["b"], shift)


def test_workers_at_once_compute_each_text_once(letters):
    letters.before = lambda texts: time.sleep(0.01)
    texts = ["a" * length for length in range(40)]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda start: codes(letters, texts[start:]), range(4)))
    assert sorted(letters.computed) == texts
    assert answers[3] == [[97] * length for length in range(3, 40)]


def test_an_interruption_or_a_damaged_file_loses_only_its_own_texts(letters, monkeypatch):
    def stop_at_c(texts):
        if "c" in texts:
            raise KeyboardInterrupt

    monkeypatch.setattr(text_cache, "_TEXTS_IN_A_FILE", 1)
    letters.before = stop_at_c
    with pytest.raises(KeyboardInterrupt):
        codes(letters, ["a", "b", "c"])
    damaged, _ = cache_folder().glob("texts/*/*/*.cache")
    damaged.write_bytes(damaged.read_bytes()[:-3])
    damaged.with_name(".left-by-a-kill.partial").write_bytes(b"half")

    letters.before = lambda texts: None
    assert codes(letters, ["a", "b", "c"]) == [[97], [98], [99]]
    assert len(letters.computed) == 4


def test_clean_removes_it(letters):
    codes(letters, ["a"])
    sentiboard.clean(cache=True)
    assert not any(cache_folder().glob("texts/*"))
