import gzip
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sentiboard import InputError
from sentiboard_builtins.vectors import vector_files
from sentiboard_builtins.vectors.vector_files import read_vectors


def as_dict(path, words, **options):
    found, vectors = read_vectors(path, words, **options)
    return dict(zip(found, vectors.tolist(), strict=True))


def encoded(words, vectors, form):
    header = b"" if form == "glove" else b"%d %d\n" % vectors.shape
    if form.startswith("binary"):
        bodies = [v.astype("<f4").tobytes() + b"\n" * (form == "binary") for v in vectors]
    else:
        bodies = [" ".join(map(repr, v.tolist())).encode() + b" \n" for v in vectors]
    return header + b"".join(w.encode() + b" " + b for w, b in zip(words, bodies, strict=True))


FORMS = st.sampled_from(["glove", "text", "binary", "binary without newlines"])
WORDS = st.lists(st.text('ab"é日\x85\xa0,', min_size=1), min_size=1, max_size=30, unique=True)


@given(WORDS, st.integers(3, 12), FORMS, st.integers(20, 400))
def test_every_form_reads_back_whatever_the_blocks(words, dim, form, block):
    vectors = np.random.default_rng(block).normal(size=(len(words), dim)).astype(np.float32)
    (path := Path("vectors")).write_bytes(encoded(words, vectors, form))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(vector_files, "_BLOCK", block)
        read = as_dict(path, ["absent", *words[::-1]])
    assert read == dict(zip(words, vectors.tolist(), strict=True))


@given(FORMS, st.integers(0, 120), st.integers(0, 9), st.binary(max_size=6))
def test_damage_gives_finite_vectors_or_a_clear_error(form, place, lost, noise):
    whole = encoded("abc", np.random.default_rng(0).normal(size=(3, 3)).round(3), form)
    (path := Path("vectors")).write_bytes(whole[:place] + noise + whole[place + lost :])
    with suppress(InputError):
        assert np.isfinite(read_vectors(path, [*"abc"])[1]).all()


@pytest.mark.parametrize("header", [b"", b"9 2\n", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("ending", [b"\n", b" \r\n"])
def test_awkward_words_are_read_rightly(tmp_path, header, ending):
    words = ['"', "nan", "null", "n/a", ". . .", "\x85", "8\xa01/2"]
    lines = [f"{word} {number} -1e-3".encode() for number, word in enumerate(words)]
    lines += [b"nan 9 9", b"caf\xe9 9 9", b""]
    (path := tmp_path / "v.txt").write_bytes(header + ending.join(lines) + b"\n")
    found, vectors = read_vectors(path, [*words, "absent"])
    assert found == words
    assert_allclose(vectors, [[number, -0.001] for number in range(7)])


def test_compressed_files_are_read_and_a_zip_of_several_asks_which(tmp_path):
    (packed := tmp_path / "v.txt.gz").write_bytes(gzip.compress(b"a 1 2\n"))
    assert as_dict(packed, ["a"]) == {"a": [1, 2]}
    with zipfile.ZipFile(zipped := tmp_path / "v.zip", "w") as archive:
        archive.writestr("sizes/1d.txt", "a 1\n")
        archive.writestr("sizes/2d.txt", "a 3 4\n")
    assert_array_equal(read_vectors(zipped, ["a"], member="2d.txt")[1], [[3, 4]])
    with pytest.raises(InputError, match="holds 2 files; choose with member"):
        read_vectors(zipped, ["a"])


@pytest.mark.parametrize(
    "line", ["b 1", "b 1 2 3", "b 1 x", "b 1 nan", "b 1.2.3 4", "b  1", "b 1 1e99", "b 1 2\rc 3 4"]
)
def test_a_malformed_vector_is_named(write, line):
    with pytest.raises(InputError, match=re.escape("v.txt, line 3: expected a word and then 2")):
        read_vectors(write("v.txt", f"a 1 2\n\n{line}\n"), ["a", "b"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"3 2\na 1 2\n", "has 1 vectors, but its first line says 3"),
        (b"", "has 0 vectors"),
        (b"1 2\na \0\0\0\0\0", "is cut short"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "give its .vec file"),
        (b"a" * 2**22, "a line of over"),
    ],
    ids=["short", "empty", "binary", "fasttext", "endless"],
)
def test_a_broken_file_is_refused_with_the_cause(tmp_path, content, message):
    (path := tmp_path / "v").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors(path, ["a"])
