"""Reading text files, and splitting raw text into tokens."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from sentiboard.errors import InputError

# Penn Treebank conventions, which most treebanks and word vectors follow: "do n't", "it 's".
_TOKEN = r"""
      \w+(?=n't\b) | n't\b | '(?:s|re|ve|ll|d|m)\b
    | \d+(?:[.,:/]\d+)+
    | \w+(?:(?:-|'(?!(?:s|re|ve|ll|d|m)\b))\w+)*
    | \.\.\. | -- | `` | '' | \S
"""


@cache
def _token() -> Any:
    import regex

    return regex.compile(_TOKEN, regex.VERBOSE | regex.IGNORECASE)


def tokenize(text: str) -> list[str]:
    """Split raw text into words, clitics and punctuation. Case is kept."""
    tokens: list[str] = _token().findall(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    return tokens


def read_text(path: Path) -> str:
    """A file's text, whatever its encoding and line endings."""
    import chardet

    raw = path.read_bytes()
    # UTF-7 is ruled out because ordinary ASCII, such as "A+AAAAAA- seller", can pass for it.
    guess = chardet.detect(
        raw, max_bytes=len(raw) + 1, prefer_superset=True, exclude_encodings=["utf-7"]
    )
    try:
        return path.read_text(guess["encoding"] or "utf-8")
    except UnicodeError as error:
        raise InputError(f"{path} cannot be read as text: {error}") from None


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers. U+00A0 and U+0085 count as letters."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if line := line.strip(" \t"):
            yield number, line
