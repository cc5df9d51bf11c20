"""Reading text files, and splitting raw text into tokens."""

import io
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

lazy import chardet
lazy import regex

from sentiboard.data.packing import open_bytes
from sentiboard.errors import InputError, Question

MAX_BYTES = 2 * 10**9  # of one file of examples, once unpacked
MAX_LINE = 10**6  # characters

# Penn Treebank conventions, which most treebanks and word vectors follow: "do n't", "it 's".
# In scripts written without spaces each character is a token, as is each emoji.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = r"""
      \w+(?=n't\b) | n't\b | '(?:s|re|ve|ll|d|m)\b
    | \d+(?:[.,:/]\d+)+
    | \w+(?:(?:-|'(?!(?:s|re|ve|ll|d|m)\b))\w+)*
    | \.\.\. | -- | `` | '' | \p{Regional_Indicator}{2}
    | \S(?:[\p{M}\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic})*
""".replace(r"\w", rf"[^\W{_UNSPACED}]")


@cache
def _token() -> Any:
    return regex.compile(_TOKEN, regex.VERBOSE | regex.IGNORECASE)


def tokenize(text: str) -> list[str]:
    """Split raw text into words, clitics and punctuation. Case is kept."""
    text = unicodedata.normalize("NFC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    tokens: list[str] = _token().findall(text)
    return tokens


def read_bytes(path: Path, member: str | None = None) -> bytes:
    """A whole file, unpacked if it is compressed."""
    content = io.BytesIO()
    size = path.stat().st_size  # a file that is too large even when packed is not read at all
    with open_bytes(path, member) as file:
        while size <= MAX_BYTES and (chunk := file.read(1 << 20)):
            content.write(chunk)
            size = content.tell()
    if size > MAX_BYTES:
        raise InputError(f"{path} holds over {MAX_BYTES:,} bytes, which is the limit")
    return content.getvalue()


def decode(raw: bytes, name: object, encoding: str | None = None) -> tuple[str, str]:
    """Text from bytes, whatever their line endings, and their encoding.

    If that is given, bytes that are not valid in it become U+FFFD.
    """
    used = encoding or encoding_of(raw, name)
    errors = "replace" if encoding else "strict"
    try:
        text = io.TextIOWrapper(io.BytesIO(raw), used, errors).read()
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{name} cannot be read as text: {error}") from None
    if text.count("\0", 0, 1000) > 20:
        raise InputError(f"{name} is not text")
    return text, used


def encoding_of(raw: bytes, name: object) -> str:
    # UTF-7 is ruled out because ordinary ASCII, such as "A+AAAAAA- seller", can pass for it.
    detected = chardet.detect(
        raw, max_bytes=len(raw) + 1, prefer_superset=True, exclude_encodings=["utf-7"]
    )
    encoding = detected["encoding"] or "utf-8"
    if not encoding.lower().startswith(("utf-16", "utf-32")):
        _refuse_damaged_utf8(raw, name)
    return encoding


def _refuse_damaged_utf8(raw: bytes, name: object) -> None:
    """Refuse bytes that have more sound UTF-8 characters beyond ASCII than broken ones.

    One broken byte makes chardet rule UTF-8 out, and another encoding would garble all the rest.
    """
    try:
        raw.decode()
    except UnicodeDecodeError as error:
        broken = raw.decode(errors="replace").count("\N{REPLACEMENT CHARACTER}")
        sound = len(raw.decode(errors="ignore")) - len(raw.decode("ascii", errors="ignore"))
        if sound >= broken:
            line = raw.count(b"\n", 0, error.start) + 1
            cause = f"{name}, line {line}: a byte there is not UTF-8, though the file seems to be"
            raise Question(cause, [{"encoding": "utf-8"}]) from None


def read_text(path: Path) -> str:
    try:
        return decode(read_bytes(path), path)[0]
    except Question as question:  # no parameter could answer it
        raise InputError(question.cause) from None


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers. U+00A0 and U+0085 count as letters."""
    return filled(split_lines(read_text(path), path))


def split_lines(text: str, name: object) -> list[str]:
    lines = text.rstrip("\n").split("\n")
    longest = max(lines, key=len)
    if len(longest) > MAX_LINE:
        number = lines.index(longest) + 1
        raise InputError(f"{name}, line {number}: over {MAX_LINE:,} characters, the limit")
    return lines


def filled(lines: list[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, start=1):
        trimmed = line.strip(" \t")
        if trimmed:
            yield number, trimmed
