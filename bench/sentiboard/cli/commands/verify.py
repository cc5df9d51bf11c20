"""`sentiboard verify`"""

from typing import Any

import click

from sentiboard.cli.options import jobs_option, plugin_option, results_option, tag_option
from sentiboard.cli.statuses import RUN_FAILED
lazy from sentiboard import verification


@click.command()
@results_option
@tag_option
@click.option(
    "--sample",
    type=click.IntRange(0),
    default=1,
    metavar="N",
    help="How many seeds of each row to train again. Default: 1.",
)
@click.option("--all", "everything", is_flag=True, help="Train every seed of each row again.")
@plugin_option
@jobs_option
def verify(sample: int, everything: bool, **options: Any) -> None:
    """Train stored runs again, and compare their predictions."""
    found = verification.verify(sample=None if everything else sample, **options)
    click.echo(found)
    if not found.passed:
        raise SystemExit(RUN_FAILED)
