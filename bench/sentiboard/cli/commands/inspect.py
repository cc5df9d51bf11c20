"""`sentiboard inspect`"""

from typing import Any

import click

from sentiboard.cli.options import plugin_option, repeatable
from sentiboard.cli.output import Output
from sentiboard.cli.statuses import RUN_FAILED
from sentiboard.reports.formats import COMPARISON_FORMATS
lazy from sentiboard import inspection


@click.command()
@click.argument("dataset")
@repeatable("--vectors", metavar="SPEC", help="Give the coverage of these word vectors.")
@plugin_option
@click.option("--format", type=click.Choice(COMPARISON_FORMATS), default="table")
def inspect(dataset: str, format: str, **options: Any) -> None:
    """Show a dataset's sizes, classes, lengths, repeats and overlaps."""
    found = inspection.inspect(dataset, **options)
    Output(format).write(found.render)
    if found.faults:
        raise SystemExit(RUN_FAILED)
