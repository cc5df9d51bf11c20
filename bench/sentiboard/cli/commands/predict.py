"""`sentiboard predict`"""

import gc
import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from sentiboard.cli.options import reading_options, table_output_options
from sentiboard.cli.table_output import checked_table_output
from sentiboard.errors import InputError, printable
lazy from sentiboard.cli.documents import opened
lazy from sentiboard.labelling.asking import ROWS_WORTH_WORKERS, on_every_core
lazy from sentiboard.labelling.rows import Labelling, are_labelled
lazy from sentiboard.running.progress import progress_bar
lazy from sentiboard.saving.folder import restore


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
@click.option(
    "--device",
    type=click.Choice(["cpu", "cuda"]),
    default="cpu",
    help="Where networks run. Default: cpu.",
)
def predict(
    folder: Path,
    file: Path,
    output: Path | None,
    format: str | None,
    min_confidence: float | None,
    read_as: str | None,
    trust: bool,
    device: str,
    **options: Any,
) -> None:
    """Label texts with a saved model.

    DIR is a folder that `sentiboard save` wrote. FILE is a file or folder in any form that
    --dataset reads. Without it, each line of standard input is a text.
    """
    if math.isnan(min_confidence or 0):
        raise InputError("--min-confidence should be a number from 0 to 1")
    kind = "a table of earlier predictions"
    destination = checked_table_output(format, output, kind, are_labelled, [file])
    model = restore(folder, trust=trust, device=device)
    with _seldom_collecting(), ExitStack() as stack:
        documents = stack.enter_context(opened(file, model, options | {"format": read_as}))
        asking = None
        if (documents.count or 0) >= ROWS_WORTH_WORKERS and not trust:
            asking = stack.enter_context(on_every_core(model, folder))
        # Where the rows themselves go to a terminal, they show the progress.
        shows_progress = output is not None or not sys.stdout.isatty()
        with progress_bar("Labelling", " rows", documents.count, shows_progress) as bar:
            labelling = Labelling(model, documents, min_confidence, bar.update, asking)
            destination.write(labelling.table())
    for old, new in labelling.renamed.items():
        _tell(f"The input has a column {old}, so the new one is {new}.")
    _tell(_summary(labelling.counts, min_confidence))


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Millions of small lists would set the collector off again and again, to find nothing."""
    gc.freeze()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        if "triton" in sys.modules:  # which would list its frozen objects at exit, as leaks
            gc.unfreeze()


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
