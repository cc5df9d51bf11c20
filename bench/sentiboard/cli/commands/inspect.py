"""`sentiboard inspect`"""

from pathlib import Path
from typing import Any

import click

from sentiboard.cli.options import plugin_option, repeatable, table_output_option
from sentiboard.cli.output import Output
from sentiboard.cli.statuses import RUN_FAILED
from sentiboard.cli.table_output import checked_table_output
from sentiboard.errors import InputError
from sentiboard.reports.formats import COMPARISON_FORMATS
lazy from sentiboard import inspection
lazy from sentiboard.suspects.ranking import COLUMNS


@click.command()
@click.argument("dataset")
@repeatable("--vectors", metavar="SPEC", help="Show the share of tokens that have a vector here.")
@click.option("--suspects", is_flag=True, help="Rank the examples whose label is probably wrong.")
@click.option(
    "--system",
    metavar="SPEC",
    help="Find the suspects with this system, not the built-in classifiers.",
)
@table_output_option
@plugin_option
@click.option(
    "--format", type=click.Choice(COMPARISON_FORMATS), default="table", help="Default: table."
)
def inspect(dataset: str, suspects: bool, output: Path | None, format: str, **options: Any) -> None:
    """Show a dataset's sizes, classes, lengths, repeats and overlaps, or its suspect labels."""
    if suspects:
        _show_suspects(dataset, output, format, options)
        return
    if output:
        raise InputError("--output writes the suspects, so it needs --suspects")
    found = inspection.inspect(dataset, **options)
    Output(format).write(found.render)
    if found.faults:
        raise SystemExit(RUN_FAILED)


def _show_suspects(dataset: str, output: Path | None, format: str, options: dict[str, Any]) -> None:
    kind = "an earlier list of suspects"
    destination = None
    if output:
        inputs = [Path(dataset)]
        destination = checked_table_output(None, output, kind, lambda own: own == COLUMNS, inputs)
    found = inspection.inspect(dataset, suspects=True, **options)
    if destination:
        destination.write(found.table())
        click.echo(f"Suspects written to {output}: {len(found):,}.", err=True)
    else:
        Output(format).write(found.render)
