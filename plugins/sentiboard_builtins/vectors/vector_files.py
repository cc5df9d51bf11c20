"""Files of word vectors: GloVe's text, word2vec's text and binary, and fastText's .vec.

A file is converted once, a block at a time, into arrays in the cache. Workers map those, so a file
of many gigabytes costs its size in memory to none of them.
"""

import codecs
import re
from collections.abc import Generator, Iterator, Sequence
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from pandas.util import hash_array

from sentiboard import InputError, cached, open_bytes
from sentiboard_builtins.annotations import Floats

MAX_LINE = 1 << 20  # bytes
_BLOCK = 1 << 21
_HEADER = re.compile(rb"(\d{1,12})[ \t]+(\d{1,5})")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_NUMERALS = re.compile(rb"[-+.\deE\s]+")
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
# What is left of a line with too many numbers, or of lines that end in a bare carriage return.
_NOT_A_WORD = re.compile(rb" -?\d+(\.\d+)?(e-?\d+)?$|\r")

Block = tuple[Sequence[bytes], Floats]


def read_vectors(
    path: Path, words: list[str], dim: int | None = None, member: str | None = None
) -> tuple[list[str], Floats]:
    """Those of `words` that the file has, and their vectors. Of a repeated word the first wins."""
    blocks = cached(_vectors, path, dim, member)
    hashes, rows_of_hashes, starts = blocks[-1]
    wanted = _hashes([word.encode(errors="surrogatepass") for word in words])
    places = np.searchsorted(hashes, wanted).clip(max=len(hashes) - 1)
    found = np.flatnonzero(hashes[places] == wanted)
    rows = rows_of_hashes[places[found]]

    order = np.argsort(rows)  # the file's own, so that each block is visited once
    rows = rows[order]
    rows_by_block = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    vectors = [blocks[n][own - starts[n]] for n, own in enumerate(rows_by_block)]
    return [words[n] for n in found[order].tolist()], np.concatenate(vectors)


def table_bytes(path: Path, dim: int | None = None, member: str | None = None) -> int:
    """The size of all the file's vectors, as arrays."""
    *blocks, _index = cached(_vectors, path, dim, member)
    return sum(block.nbytes for block in blocks)


def read_all_vectors(
    path: Path, dim: int | None = None, member: str | None = None
) -> tuple[list[str], Floats]:
    """Every word of the file and its vector, in the file's order."""
    blocks = list(_blocks(path, dim, member))
    words = [word.decode(errors="replace") for own, _ in blocks for word in own]
    return words, np.concatenate([vectors for _, vectors in blocks])


def _vectors(path: Path, dim: int | None, member: str | None) -> Generator[Any]:
    """Blocks of vectors, and then an index.

    The index has the words' sorted hashes, the row of each, and the row where each block starts.
    """
    hashes = []
    for words, block in _blocks(path, dim, member):
        hashes.append(_hashes(words))
        yield block
    distinct, first_rows = np.unique(np.concatenate(hashes), return_index=True)
    yield distinct, first_rows, np.cumsum([0, *map(len, hashes)])


def _blocks(path: Path, dim: int | None, member: str | None) -> Iterator[Block]:
    count = 0
    promised = None
    with open_bytes(path, member) as file:
        if file.peek().startswith(_FASTTEXT_MODEL):
            raise InputError(f"{path} is a whole fastText model; give its .vec file instead")
        first_line = file.readline(MAX_LINE).removeprefix(codecs.BOM_UTF8)
        header = _HEADER.fullmatch(first_line.strip())
        if header:
            promised = int(header[1])
            dim = dim or int(header[2])
            first_line = b"\n"  # it still counts in the numbers of lines
        if header and dim and _is_binary(file.peek()[:MAX_LINE], dim):
            blocks = _binary(path, file, dim)
        else:
            blocks = _text(path, file, dim, first_line)
        for words, vectors in blocks:
            count += len(words)
            yield words, vectors
    if not count or promised not in (None, count):
        expected = f", but its first line says {promised:,}" if promised else ""
        raise InputError(f"{path} has {count:,} vectors{expected}")


def _is_binary(start: bytes, dim: int) -> bool:
    """The first vector of a text file is numerals. Raw floats are not, and hold control codes."""
    _word, _, rest = start.lstrip().partition(b" ")
    first_vector, _, _ = rest[: 4 * dim].partition(b"\n")
    if len(first_vector) >= 2 * dim - 1 and _NUMERALS.fullmatch(first_vector):
        return False
    return bool(_NOT_TEXT.search(start)) or not first_vector.isascii()


def _text(path: Path, file: BufferedReader, dim: int | None, start: bytes) -> Iterator[Block]:
    """A word and its numbers on each line. `start` is what was already read of the file."""
    lines_before = 0
    while block := start + file.read(_BLOCK) + file.readline(MAX_LINE + 1):
        start = b""
        lines = block.replace(b"\t", b" ").split(b"\n")
        if max(map(len, lines)) > MAX_LINE:
            raise InputError(f"{path} has a line of over {MAX_LINE:,} bytes")
        lines = list(map(bytes.rstrip, lines))
        filled = [line for line in lines if line]
        if filled:
            dim = dim or max(1, filled[0].count(b" "))
            parsed = _parsed(filled, dim)
            if parsed is None:
                bad = next(line for line in filled if _parsed([line], dim) is None)
                number = lines_before + lines.index(bad) + 1
                raise InputError(f"{path}, line {number}: expected a word and then {dim} numbers")
            yield parsed
        lines_before += len(lines) - 1


def _parsed(lines: list[bytes], dim: int) -> Block | None:
    """None if any line is not a word and then `dim` numbers."""
    parts = [line.partition(b" ") for line in lines]
    words = [word for word, _, _ in parts]
    vectors = _floats([numbers for _, _, numbers in parts], dim)
    if vectors is not None:
        return words, vectors
    # A word may itself hold spaces, which is slower to allow for.
    words = [line.rsplit(b" ", dim)[0] for line in lines]
    vectors = _floats([line[len(word) + 1 :] for word, line in zip(words, lines, strict=True)], dim)
    if vectors is None or any(b" " in word and _NOT_A_WORD.search(word) for word in words):
        return None
    return words, vectors


def _floats(lines: Sequence[bytes], dim: int) -> Floats | None:
    if not all(lines):
        return None
    try:
        vectors = np.loadtxt(
            lines, dtype=np.float32, comments=None, delimiter=" ", ndmin=2, encoding="ascii"
        )
    except ValueError:
        return None
    return vectors if vectors.shape == (len(lines), dim) and np.isfinite(vectors).all() else None


def _binary(path: Path, file: BufferedReader, dim: int) -> Iterator[Block]:
    """A word, a space and raw floats. A newline after them is optional."""
    record = re.compile(rb"\n?([^ ]*) (.{%d})" % (4 * dim), re.DOTALL)
    rest = b""  # the start of a record that the last block cut off
    while len(rest) <= MAX_LINE and (fresh := file.read(_BLOCK)):
        block = rest + fresh
        words = []
        floats = []
        end = 0
        while match := record.match(block, end):
            words.append(match[1])
            floats.append(match[2])
            end = match.end()
        rest = block[end:]
        vectors = np.frombuffer(b"".join(floats), "<f4").reshape(-1, dim)
        bad = np.flatnonzero(~np.isfinite(vectors).all(axis=1))
        if len(bad):
            raise InputError(f"{path}: the vector of {words[bad[0]][:40]!r} is not finite")
        yield words, vectors
    if rest.strip():
        raise InputError(f"{path} is cut short, or is not word2vec's binary format")


def _hashes(words: Sequence[bytes]) -> NDArray[np.uint64]:
    """64 bits for each word, the same in every process, which Python's own `hash` is not."""
    hashes: NDArray[np.uint64] = hash_array(np.array(words, dtype=object), categorize=False)
    return hashes
