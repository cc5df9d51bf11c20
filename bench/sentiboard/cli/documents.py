"""Opening what `predict` is to label, and putting questions about it in terms of its options."""

import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from sentiboard.data.readers.blocks import arriving_lines
from sentiboard.data.readers.documents import Documents, Request
from sentiboard.data.readers.grid import Reading
from sentiboard.data.readers.long_files import from_lines
from sentiboard.data.readers.questions import completed
from sentiboard.data.readers.unlabelled import read_documents
from sentiboard.errors import InputError, Question, printable
from sentiboard.running.trained import TrainedSystem

_STANDARD_INPUT = "standard input"
_PARAMETER = re.compile(r"\b(text|format|separator|header|sheet|member|encoding|escapes)=")


@contextmanager
def opened(file: Path, model: TrainedSystem, options: Mapping[str, Any]) -> Iterator[Documents]:
    """`options` are parameters of `table`. The file "-" is standard input."""
    has_columns = options["text"] or options["separator"] or options["header"]
    try:
        if file == Path("-") and not has_columns and options["format"] in (None, "texts"):
            request = _request(model, **options)
            lines = arriving_lines(sys.stdin.fileno(), _STANDARD_INPUT, request.reading)
            yield from_lines(lines, request, count=None)
        else:
            with _readable_twice(file) as path:
                yield _read(path, model, options)
    except Question as question:
        question.cause = _with_flags(question.cause)
        commands = [_command(file, choice) for choice in question.choices]
        raise InputError(question.followed_by("Run", commands)) from None


def _request(model: TrainedSystem, text: Any, escapes: bool | None, **options: Any) -> Request:
    names = text if isinstance(text, tuple) else [text]
    columns = [int(name) if str(name).isdecimal() else name for name in names]
    expected = [model.text_column] if isinstance(model.text_column, str) else model.text_column
    reading = Reading(columns, every_row=True, **options)
    return Request(reading, expected or (), model.classes, escapes)


def _read(path: Path, model: TrainedSystem, options: Mapping[str, Any]) -> Documents:
    def attempt(source: Path = path, **choice: Any) -> Documents:
        own = {name: value for name, value in choice.items() if name in options}
        return read_documents(source, _request(model, **{**options, **own}))

    request = _request(model, **options)
    try:
        documents = read_documents(path, request)
    except Question as question:
        raise completed(question, attempt) from None
    for remark in dict.fromkeys(request.reading.remarks):
        click.echo(printable(_with_flags(remark)), err=True)
    return documents


@contextmanager
def _readable_twice(file: Path) -> Iterator[Path]:
    """The file itself, or a copy if it is a pipe."""
    if file != Path("-") and (file.is_file() or file.is_dir() or not file.exists()):
        yield file
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / (_STANDARD_INPUT if file == Path("-") else file.name)
        with click.open_file(file, "rb") as pipe, copy.open("wb") as target:
            shutil.copyfileobj(pipe, target)
        yield copy


def _flag(parameter: str) -> str:
    return "--read-as" if parameter == "format" else f"--{parameter}"


def _with_flags(message: str) -> str:
    """The readers speak of the parameters of `table`, which are options here."""
    spaced = _PARAMETER.sub(lambda match: f"{_flag(match[1])} ", message)
    return re.sub(r"(--[a-z-]+) (?=[ .]|$)", r"\1", spaced)


def _command(file: Path, choice: Mapping[str, Any]) -> str:
    words = ["sentiboard", *sys.argv[1:]]
    for parameter, value in choice.items():
        if parameter == "source":
            words = [str(value) if Path(word) == file else word for word in words]
        elif isinstance(value, bool):
            words.append(f"--{parameter}" if value else f"--no-{parameter}")
        elif parameter not in ("dev", "test"):
            for one in value if isinstance(value, tuple) else [value]:
                words += [_flag(parameter), str(one)]
    return shlex.join(words)
