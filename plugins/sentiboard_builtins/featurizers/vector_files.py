"""Text files with a word and its vector on each line.

A file is indexed once, and then only the lines that a corpus needs are parsed. So a file of many
gigabytes costs neither a copy on disk nor its size in memory.
"""

import codecs
import hashlib
import re
from array import array
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sentiboard
from sentiboard_builtins.annotations import Floats, Ints

_HEADER = re.compile(rb"(\d+) (\d+)")
_NUMERALS = b"0123456789.+-eE "
# What is left of a line with too many numbers, or of lines that end in a bare carriage return.
_NOT_A_WORD = re.compile(rb" -?\d+(\.\d+)?(e-?\d+)?$|\r")


class _Index(NamedTuple):
    hashes: Ints  # of the words, sorted
    starts: Ints  # where each word's line starts
    numbers: Ints  # and that line's number


def read_vectors(path: Path, dim: int, words: list[str]) -> tuple[list[str], Floats]:
    """Those of `words` that the file has, and their vectors. Of a repeated word the first wins."""
    index = sentiboard.cached(_vector_index, path, dim)
    wanted = _hashes(word.encode(errors="surrogatepass") for word in words)
    rows = np.searchsorted(index.hashes, wanted).clip(max=len(index.hashes) - 1)
    hits = np.flatnonzero(index.hashes[rows] == wanted)
    vectors = np.empty((len(hits), dim), dtype=np.float32)
    places = zip(index.starts[rows[hits]].tolist(), index.numbers[rows[hits]].tolist(), strict=True)
    with path.open("rb") as file, np.errstate(over="raise"):
        for vector, (start, number) in zip(vectors, places, strict=True):
            file.seek(start)
            try:
                vector[:] = [*map(float, file.readline().split()[-dim:])]
            except (ValueError, FloatingPointError):
                raise _malformed(path, number, dim) from None
    return [words[hit] for hit in hits], vectors


def _vector_index(path: Path, dim: int) -> _Index:
    words, starts, numbers = [], array("q"), array("q")
    promised, end = None, 0
    with path.open("rb") as file:
        for number, raw in enumerate(file, start=1):
            start, end, line = end, end + len(raw), raw.rstrip()
            if number == 1:
                line = line.removeprefix(codecs.BOM_UTF8)
                if header := _HEADER.fullmatch(line):
                    promised = int(header[1])
                    continue
            if not line:
                continue
            word, _, values = line.partition(b" ")
            if values.count(b" ") != dim - 1:  # the word itself may hold spaces
                word, *fields = line.rsplit(b" ", dim)
                if len(fields) < dim or not all(fields) or _NOT_A_WORD.search(word):
                    raise _malformed(path, number, dim)
                values = b" ".join(fields)
            if values.translate(None, _NUMERALS):
                raise _malformed(path, number, dim)
            words.append(word)
            starts.append(start)
            numbers.append(number)
    if not words or promised not in (None, len(words)):
        expected = f", but its first line says {promised:,}" if promised else ""
        raise sentiboard.InputError(f"{path} has {len(words):,} vectors{expected}")
    hashes, firsts = np.unique(_hashes(words), return_index=True)
    return _Index(hashes, np.asarray(starts)[firsts], np.asarray(numbers)[firsts])


def _hashes(words: Iterable[bytes]) -> Ints:
    digests = b"".join(hashlib.blake2b(word, digest_size=8).digest() for word in words)
    return np.frombuffer(digests, dtype=np.int64)


def _malformed(path: Path, number: int, dim: int) -> sentiboard.InputError:
    return sentiboard.InputError(f"{path}, line {number}: expected a word and then {dim} numbers")
