"""`sentiboard compare`"""

from typing import Any

import click

from sentiboard.cli.options import metric_options, output_options, plugin_option, results_option
from sentiboard.cli.output import checked_output
from sentiboard.reports.formats import COMPARISON_FORMATS
lazy from sentiboard import api


@click.command()
@click.argument("a")
@click.argument("b")
@click.option(
    "--dataset",
    metavar="NAME",
    help="Compare on this dataset or further test set. Default: the mean of the datasets.",
)
@results_option
@metric_options
@plugin_option
@output_options(COMPARISON_FORMATS)
def compare(
    a: str, b: str, dataset: str | None, results: str, no_text: bool, **options: Any
) -> None:
    """Set two rows of the newest leaderboard head to head.

    A and B are the names of the rows. ROW@TAG names a row of an earlier leaderboard, by its tag
    or board name.
    """
    destination = checked_output(options.pop("format"), options.pop("output"), COMPARISON_FORMATS)
    comparison = api.report(results, **options).compare(a, b, dataset=dataset, text=not no_text)
    destination.write(comparison.render)
