"""`sentiboard predict`"""

import gc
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

from sentiboard.cli.options import reading_options, table_output_options
from sentiboard.cli.table_output import checked_table_output
from sentiboard.errors import InputError, Question, printable
lazy from sentiboard.data.readers.blocks import arriving_lines
lazy from sentiboard.data.readers.documents import Documents, Request
lazy from sentiboard.data.readers.grid import Reading
lazy from sentiboard.data.readers.long_files import from_lines
lazy from sentiboard.data.readers.questions import completed
lazy from sentiboard.data.readers.unlabelled import read_documents
lazy from sentiboard.labelling import Labelling, are_labelled
lazy from sentiboard.running.progress import progress_bar
lazy from sentiboard.saving.folder import restore

_STANDARD_INPUT = "standard input"
_PARAMETER = re.compile(r"\b(text|format|separator|header|sheet|member|encoding|escapes)=")


@click.command()
@click.argument("folder", type=Path, metavar="DIR")
@click.argument("file", type=Path, default="-", metavar="[FILE]")
@table_output_options
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Leave a row undecided if its confidence is lower.",
)
@reading_options
@click.option("--trust", is_flag=True, help="Load a model that holds a plugin's code.")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu")
def predict(
    folder: Path,
    file: Path,
    output: Path | None,
    format: str | None,
    min_confidence: float | None,
    trust: bool,
    device: str,
    **options: Any,
) -> None:
    """Label texts with a saved model.

    DIR is a folder that `sentiboard save` wrote. FILE is a file or folder in any form that
    --dataset reads. Without it, each line of standard input is a text.
    """
    if min_confidence != min_confidence:
        raise InputError("--min-confidence should be a number from 0 to 1")
    kind = "a table of earlier predictions"
    destination = checked_table_output(format, output, kind, are_labelled, [file])
    model = restore(folder, trust=trust, device=device)
    # Millions of small lists would set the collector off again and again, to find nothing.
    gc.freeze()
    gc.set_threshold(1_000_000)
    expected = [model.text_column] if isinstance(model.text_column, str) else model.text_column
    with _documents(file, expected or [], options) as documents:
        # Where the rows themselves go to a terminal, they show the progress.
        shows_progress = output is not None or not sys.stdout.isatty()
        with progress_bar("Labelling", " rows", documents.count, shows_progress) as bar:
            labelling = Labelling(model, documents, min_confidence, bar.update)
            destination.write(labelling.table())
    for old, new in labelling.renamed.items():
        _tell(f"The input has a column {old}, so the new one is {new}.")
    _tell(_summary(labelling.counts, min_confidence))


@contextmanager
def _documents(file: Path, expected: list[str], options: dict[str, Any]) -> Iterator[Documents]:
    """A question about them, however late it arises, is put in terms of this command's options."""
    options["format"] = options.pop("read_as")
    options["text"] = [int(name) if name.isdecimal() else name for name in options["text"]]
    is_standard_input = file == Path("-")

    def request(**choice: Any) -> Request:
        given = options | choice
        text = given.pop("text")
        escapes = given.pop("escapes")
        columns = list(text) if isinstance(text, list | tuple) else [text]
        return Request(Reading(columns, every_row=True, **given), expected, escapes)

    def read(source: Path, **choice: Any) -> Documents:
        return read_documents(source, request(**choice))

    try:
        has_columns = options["text"] or options["separator"] or options["header"]
        if is_standard_input and not has_columns and options["format"] in (None, "texts"):
            asked = request()
            lines = arriving_lines(sys.stdin.fileno(), _STANDARD_INPUT, asked.reading)
            yield from_lines(lines, asked, count=None)
            return
        with _readable_twice(file) as path:
            asked = request()
            try:
                documents = read_documents(path, asked)
            except Question as question:
                raise completed(question, lambda **own: read(**{"source": path} | own)) from None
            for remark in dict.fromkeys(asked.reading.remarks):
                _tell(_with_flags(remark))
            yield documents
    except Question as question:
        question.cause = _with_flags(question.cause)
        commands = [_command(file, choice) for choice in question.choices]
        raise InputError(question.followed_by("Run", commands)) from None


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


def _summary(counts: Mapping[str, int], min_confidence: float | None) -> str:
    reasons = {
        "doubtful": f"with a confidence below {min_confidence}",
        "blank": "with a blank text",
        "no class": "with an answer that is no class",
    }
    undecided = [f"{counts[kind]:,} {words}" for kind, words in reasons.items() if counts[kind]]
    summary = f"Labelled {counts['decided']:,} of {sum(counts.values()):,} rows."
    return f"{summary} Undecided: {', '.join(undecided)}." if undecided else summary


def _tell(message: str) -> None:
    click.echo(printable(message), err=True)
