"""`sentiboard export`"""

from pathlib import Path
from typing import Any

import click

from sentiboard.cli.options import (
    plugin_option,
    repeatable_tag_option,
    results_option,
    table_output_options,
)
from sentiboard.cli.statuses import RUN_FAILED
from sentiboard.cli.table_output import checked_table_output
lazy from sentiboard import api
lazy from sentiboard.reports.predictions import Predictions, is_an_export


def _seed(text: str) -> int | str:
    if text != "all" and not text.isdecimal():
        raise ValueError(f"{text!r} is neither a seed's number nor 'all'")
    return text if text == "all" else int(text)


@click.command()
@table_output_options
@click.option(
    "--seed", type=_seed, metavar="N|all", help="Which seed's answers to write. Default: the first."
)
@click.option("--dataset", metavar="NAME", help="Keep only this dataset or further test set.")
@repeatable_tag_option
@results_option
@plugin_option
def export(
    output: Path | None,
    format: str | None,
    seed: Any,
    dataset: str | None,
    results: str,
    **options: Any,
) -> None:
    """Write every system's answer to each scored example.

    It reads the newest leaderboard, and trains nothing.
    """
    destination = checked_table_output(format, output, "an earlier export", is_an_export)
    leaderboard = api.report(results, **options)
    destination.write(Predictions(leaderboard.tables, seed, dataset).table())
    if leaderboard.runs["failed"] or "unfinished" in leaderboard.runs:
        raise SystemExit(RUN_FAILED)
