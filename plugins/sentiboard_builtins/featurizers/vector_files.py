"""Files of word vectors: GloVe's text, word2vec's text and binary, and fastText's .vec.

A file is converted once, a block at a time, into arrays in the cache. Workers map those, so a file
of many gigabytes costs its size in memory to none of them.
"""

import codecs
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_digest

from sentiboard import InputError, cached, open_bytes
from sentiboard_builtins.annotations import Floats, Ints

MAX_LINE = 1 << 20  # bytes
_BLOCK = 1 << 21
_HEADER = re.compile(rb"(\d{1,12})[ \t]+(\d{1,5})")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
# What is left of a line with too many numbers, or of lines that end in a bare carriage return.
_NOT_A_WORD = re.compile(rb" -?\d+(\.\d+)?(e-?\d+)?$|\r")

Block = tuple[Sequence[bytes], Floats]


def read_vectors(
    path: Path, words: list[str], dim: int | None = None, member: str | None = None
) -> tuple[list[str], Floats]:
    """Those of `words` that the file has, and their vectors. Of a repeated word the first wins."""
    blocks = cached(_vectors, path, dim, member)
    hashes, rows, starts = blocks[-1]
    wanted = _hashes(word.encode(errors="surrogatepass") for word in words)
    places = np.searchsorted(hashes, wanted).clip(max=len(hashes) - 1)
    hits = np.flatnonzero(hashes[places] == wanted)
    hits = hits[np.argsort(rows[places[hits]])]
    rows = rows[places[hits]]
    shares = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    vectors = [block[own - at] for block, own, at in zip(blocks, shares, starts, strict=False)]
    return [words[hit] for hit in hits.tolist()], np.concatenate(vectors)


def _vectors(path: Path, dim: int | None, member: str | None) -> Generator[Any, None, None]:
    """Blocks of vectors. Last come the words' sorted hashes, their rows, and each block's first."""
    hashes, promised = [], None
    with open_bytes(path, member) as file:
        if file.peek().startswith(_FASTTEXT_MODEL):
            raise InputError(f"{path} is a whole fastText model; give its .vec file instead")
        first = file.readline(MAX_LINE).removeprefix(codecs.BOM_UTF8)
        if header := _HEADER.fullmatch(first.strip()):
            promised, dim, first = int(header[1]), dim or int(header[2]), b"\n"
        binary = header and dim and _is_binary(file.peek()[:MAX_LINE], dim)
        for words, block in _binary(path, file, dim) if binary else _text(path, file, dim, first):
            hashes.append(_hashes(words))
            yield block
    count = sum(map(len, hashes))
    if not count or promised not in (None, count):
        expected = f", but its first line says {promised:,}" if promised else ""
        raise InputError(f"{path} has {count:,} vectors{expected}")
    yield *np.unique(np.concatenate(hashes), return_index=True), np.cumsum([0, *map(len, hashes)])


def _is_binary(start: bytes, dim: int) -> bool:
    """The first vector of a text file is numerals. Raw floats are not, and hold control codes."""
    first_vector = start.lstrip().partition(b" ")[2][: 4 * dim].partition(b"\n")[0]
    return bool(_NOT_TEXT.search(start) or not first_vector.isascii()) and not re.fullmatch(
        rb"[-+.\deE\s]{%d,}" % (2 * dim - 1), first_vector
    )


def _text(path: Path, file: BufferedReader, dim: int | None, start: bytes) -> Iterator[Block]:
    lines_before = 0
    while block := start + file.read(_BLOCK) + file.readline(MAX_LINE + 1):
        lines, start = block.replace(b"\t", b" ").split(b"\n"), b""
        if max(map(len, lines)) > MAX_LINE:
            raise InputError(f"{path} has a line of over {MAX_LINE:,} bytes")
        if filled := [*filter(None, map(bytes.rstrip, lines))]:
            dim = dim or max(1, filled[0].count(b" "))
            if (parsed := _parsed(filled, dim)) is None:
                bad = next(line for line in filled if _parsed([line], dim) is None)
                number = lines_before + [*map(bytes.rstrip, lines)].index(bad) + 1
                raise InputError(f"{path}, line {number}: expected a word and then {dim} numbers")
            yield parsed
        lines_before += len(lines) - 1


def _parsed(lines: list[bytes], dim: int) -> Block | None:
    words, _, numbers = zip(*[line.partition(b" ") for line in lines], strict=True)
    if (vectors := _floats(numbers, dim)) is not None:
        return words, vectors
    # A word may itself hold spaces, which is slower to allow for.
    words = tuple(line.rsplit(b" ", dim)[0] for line in lines)
    vectors = _floats([line[len(word) + 1 :] for word, line in zip(words, lines, strict=True)], dim)
    spaced = (word for word in words if b" " in word)
    return None if vectors is None or any(map(_NOT_A_WORD.search, spaced)) else (words, vectors)


def _floats(lines: Sequence[bytes], dim: int) -> Floats | None:
    if not all(lines):
        return None
    try:
        vectors = np.loadtxt(lines, np.float32, None, " ", ndmin=2, encoding="ascii")
    except ValueError:
        return None
    return vectors if vectors.shape == (len(lines), dim) and np.isfinite(vectors).all() else None


def _binary(path: Path, file: BufferedReader, dim: Any) -> Iterator[Block]:
    """A word, a space and raw floats. A newline after them is optional."""
    record, rest = re.compile(rb"\n?([^ ]*) (.{%d})" % (4 * dim), re.DOTALL), b""
    while len(rest) <= MAX_LINE and (fresh := file.read(_BLOCK)):
        block, end, words, floats = rest + fresh, 0, [], []
        while match := record.match(block, end):
            words.append(match[1])
            floats.append(match[2])
            end = match.end()
        vectors, rest = np.frombuffer(b"".join(floats), "<f4").reshape(-1, dim), block[end:]
        if len(bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
            raise InputError(f"{path}: the vector of {words[bad[0]][:40]!r} is not finite")
        yield words, vectors
    if rest.strip():
        raise InputError(f"{path} is cut short, or is not word2vec's binary format")


def _hashes(words: Iterable[bytes]) -> Ints:
    return np.frombuffer(b"".join(map(xxh3_64_digest, words)), dtype=np.int64)
