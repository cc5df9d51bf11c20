"""`sentiboard run`"""

import signal
from functools import partial
from typing import Any

import click

from sentiboard.cli.options import (
    board_options,
    jobs_option,
    report_options,
    results_option,
)
from sentiboard.cli.output import checked_output
from sentiboard.cli.statuses import RUN_FAILED
from sentiboard.errors import printable
from sentiboard.reports.formats import FORMATS
lazy from sentiboard import api
lazy from sentiboard.reports.leaderboard import Leaderboard

_DRY_RUN_FORMATS = ("table", "json")


@click.command()
@board_options
@click.option("--seeds", type=int, metavar="N", help="Use seeds 0 to N-1 in every row.")
@click.option(
    "--score", metavar="dev|test", help="The split to score. Default: the board's, or test."
)
@click.option(
    "--stop-fraction",
    type=float,
    metavar="SHARE",
    help="The share of train to stop on when dev cannot be used. Default: the board's, or 0.1.",
)
@click.option(
    "--budget",
    type=int,
    metavar="N",
    help="The most settings that a tuned row tries. Default: the board's, or 20.",
)
@jobs_option
@click.option(
    "--threads", type=int, metavar="N", help="Threads for each run. Default: the board's, or 1."
)
@click.option(
    "--device",
    default="auto",
    metavar="auto|cpu|cuda",
    help="Where torch models train. Default: auto.",
)
@click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="Fail any run that takes longer, not counting its imports.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Train on this Dask cluster.")
@click.option(
    "--shard", metavar="I/N", help="Divide the runs into N shares, and train only share I."
)
@results_option
@click.option("--tag", metavar="NAME", help="A name to find this leaderboard by later.")
@click.option(
    "--dry-run",
    is_flag=True,
    help="Say what would be trained and why. Nothing is trained or downloaded.",
)
@click.option(
    "--debug",
    is_flag=True,
    help="Train in this process, so that breakpoint() works. Nothing is reused or stored.",
)
@report_options
def run(board: str | None, dry_run: bool, per_class: bool, no_text: bool, **options: Any) -> None:
    """Train what is not stored yet, and print the leaderboard.

    BOARD is the name of a shipped board, or the path of a .toml file.
    """
    formats = _DRY_RUN_FORMATS if dry_run else FORMATS
    output = checked_output(options.pop("format"), options.pop("output"), formats)
    if dry_run:
        output.write(api.run(board, dry_run=True, **options).render)
        return

    def show(leaderboard: Leaderboard) -> None:
        output.write(partial(leaderboard.render, per_class=per_class, text=not no_text))

    # A job scheduler stops a job with SIGTERM. Treat that as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        leaderboard = api.run(board, **options)
    except api.PartlyRefused as refusal:
        if any(result.answers for result in refusal.leaderboard.results):
            show(refusal.leaderboard)
        raise
    except api.Interrupted as interrupt:
        show(interrupt.leaderboard)
        click.echo("Interrupted. The same command continues from here.", err=True)
        raise
    show(leaderboard)
    where = "Nothing is stored" if options["debug"] else f"Results are in {options['results']}"
    click.echo(printable(f"{_counts_of(leaderboard)}. {where}."), err=True)
    if leaderboard.runs["failed"]:
        raise SystemExit(RUN_FAILED)


def _counts_of(leaderboard: Leaderboard) -> str:
    runs = leaderboard.runs
    noun = "run" if runs["computed"] == 1 else "runs"
    return f"{runs['computed']} {noun} trained, {runs['reused']} reused, {runs['failed']} failed"
