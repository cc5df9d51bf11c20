"""`sentiboard handout`"""

from pathlib import Path
from typing import Any

import click

from sentiboard.cli.options import plugin_option, table_output_options
from sentiboard.cli.table_output import checked_table_output
lazy from sentiboard.handout import handout_of


@click.command()
@click.argument("dataset")
@click.option(
    "--split",
    type=click.Choice(["test", "dev", "train"]),
    default="test",
    help="The split to write. Only train comes with its labels. Default: test.",
)
@table_output_options
@plugin_option
def handout(
    dataset: str, split: str, output: Path | None, format: str | None, plugins: Any
) -> None:
    """Write the scored texts, without labels, for others to answer."""
    # An earlier handout cannot be told from a user's own file of texts, so none is replaced.
    destination = checked_table_output(format, output, "empty", lambda columns: False)
    destination.write(handout_of(dataset, split, plugins))
