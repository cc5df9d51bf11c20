"""`sentiboard report`"""

from functools import partial
from typing import Any

import click

from sentiboard.cli.options import (
    only_option,
    plugin_option,
    repeatable,
    repeatable_tag_option,
    report_options,
)
from sentiboard.cli.output import checked_output
from sentiboard.cli.statuses import RUN_FAILED
from sentiboard.errors import printable
from sentiboard.reports.formats import FORMATS
lazy from sentiboard import api


@click.command()
@click.argument("folders", nargs=-1, metavar="[DIR]...")
@repeatable_tag_option
@click.option(
    "--all", is_flag=True, help="Show the latest row of each name, from every leaderboard."
)
@only_option
@repeatable("--drop", metavar="NAME", help="Leave out this row, or the rows that match a pattern.")
@click.option(
    "--allow-failures", is_flag=True, help="Exit 0 even if rows failed or are unfinished."
)
@click.option(
    "--baseline",
    metavar="DIR",
    help="Exit 1 if a row may be worse than it is in this earlier results folder.",
)
@click.option(
    "--tolerance",
    default=0.01,
    metavar="DROP",
    help="The drop in score that --baseline must rule out. Default: 0.01.",
)
@plugin_option
@report_options
def report(
    folders: tuple[str, ...], per_class: bool, no_text: bool, allow_failures: bool, **options: Any
) -> None:
    """Print stored leaderboards, without training.

    Each DIR is a results folder. Their newest leaderboards are merged into one.
    """
    output = checked_output(options.pop("format"), options.pop("output"), FORMATS)
    leaderboard = api.report(*folders, **options)
    output.write(partial(leaderboard.render, per_class=per_class, text=not no_text))
    for ruling in leaderboard.regressions:
        click.echo(printable(f"{ruling.system} on {ruling.dataset}: {ruling.reason}."), err=True)
    has_failures = leaderboard.runs["failed"] or "unfinished" in leaderboard.runs
    if leaderboard.regressions or (has_failures and not allow_failures):
        raise SystemExit(RUN_FAILED)
