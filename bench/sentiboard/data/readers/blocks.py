"""The lines of a long file or of a pipe, a block at a time, so that memory stays bounded."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from queue import Queue
from threading import Thread

from sentiboard.data.packing import open_bytes
from sentiboard.data.readers.grid import Reading
from sentiboard.data.readers.names import name_of
from sentiboard.data.text import MAX_LINE, encoding_of
from sentiboard.errors import InputError, Question

BLOCK = 1 << 21  # bytes
_PIECE = 1 << 16  # bytes, which is as much as a pipe holds
_EVIDENCE = 1 << 18  # bytes that an encoding is told by


class FileLines:
    """Blocks of lines without their endings. Each iteration reads the file afresh."""

    def __init__(self, path: Path, reading: Reading) -> None:
        self.path = path
        self.name = name_of(path)
        self.reading = reading
        self.encoding = reading.encoding or self._detected_encoding()

    def __iter__(self) -> Iterator[list[str]]:
        with open_bytes(self.path, self.reading.member) as file:
            chunks = iter(lambda: file.read(BLOCK), b"")
            blocks = _lines_of(chunks, self.name, self.encoding, self.reading)
            # A last line without an ending comes alone, and a short file is judged by one block.
            opening = next(blocks, []) + next(blocks, [])
            if opening:
                yield opening
            yield from blocks

    def _detected_encoding(self) -> str:
        """By the lines that are not ASCII, of which the first may come very late."""
        evidence = bytearray()
        with open_bytes(self.path, self.reading.member) as file:
            opening = file.peek(_PIECE)
            if b"\0" in opening[:1000]:  # UTF-16 or UTF-32, whose lines cannot be cut as bytes
                return encoding_of(opening, self.name)
            while len(evidence) < _EVIDENCE and (piece := file.read(_PIECE)):
                piece += file.readline(4 * MAX_LINE)
                if not piece.isascii():
                    evidence += piece
        try:
            encoding = encoding_of(bytes(evidence), self.name) if evidence else "utf-8"
        except Question:  # damaged, and reading it will tell on which line
            return "utf-8"
        self.reading.tell_encoding(self.name, encoding, evidence.decode(encoding, "replace"))
        return encoding


def arriving_lines(descriptor: int, name: str, reading: Reading) -> Iterator[list[str]]:
    """Blocks of whatever lines have arrived. They are UTF-8, or UTF-16 with its mark."""
    chunks = _arriving_bytes(descriptor)
    first = next(chunks, b"")
    is_wide = first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = reading.encoding or ("utf-16" if is_wide else "utf-8")
    yield from _lines_of(chain([first], chunks), name, encoding, reading)


def _arriving_bytes(descriptor: int) -> Iterator[bytes]:
    """A thread keeps the pipe drained, so that a quick writer's lines come in large blocks."""
    waiting: Queue[bytes | OSError] = Queue(BLOCK // _PIECE)

    def drain() -> None:
        try:
            while piece := os.read(descriptor, _PIECE):
                waiting.put(piece)
            waiting.put(b"")
        except OSError as error:
            waiting.put(error)

    Thread(target=drain, daemon=True).start()
    while True:
        pieces = []
        for _ in range(max(1, waiting.qsize())):
            piece = waiting.get()
            if isinstance(piece, OSError):
                raise piece
            pieces.append(piece)
        yield b"".join(pieces)
        if not pieces[-1]:
            return


def _lines_of(
    chunks: Iterable[bytes], name: str, encoding: str, reading: Reading
) -> Iterator[list[str]]:
    """As in `decode`, bytes that are not valid in a given encoding become U+FFFD."""
    errors = "replace" if reading.encoding else "strict"
    try:
        "".encode(encoding)  # refuses codecs such as base64 too
    except LookupError as error:
        raise InputError(f"{name} cannot be read as text: {error}") from None
    characters = codecs.getincrementaldecoder(encoding)(errors)
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    count = 0
    rest = ""  # a line that has not ended yet
    try:
        for chunk in chunks:
            text = rest + decoder.decode(chunk)
            if not count:
                text = _opening(text, name)
            *lines, rest = text.split("\n")
            if max(map(len, [*lines, rest])) > MAX_LINE:
                lengths = list(map(len, [*lines, rest]))
                number = count + lengths.index(max(lengths)) + 1
                raise InputError(f"{name}, line {number}: over {MAX_LINE:,} characters, the limit")
            count += len(lines)
            if lines:
                yield lines
        rest += decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        number = count + error.object.count(b"\n", 0, error.start) + 1
        cause = f"{name}, line {number}: a byte there is not {encoding}"
        raise Question(cause, [{"encoding": own} for own in (encoding, "cp1252")]) from None
    except UnicodeError as error:
        raise InputError(f"{name} cannot be read as text: {error}") from None
    if rest := rest.removesuffix("\x1a"):
        yield [rest.removesuffix("\n")]


def _opening(text: str, name: str) -> str:
    if text.count("\0", 0, 1000) > 20:
        raise InputError(f"{name} is not text")
    return text.removeprefix("\ufeff")
