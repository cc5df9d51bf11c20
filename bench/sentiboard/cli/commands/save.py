"""`sentiboard save`"""

from pathlib import Path
from typing import Any

import click

from sentiboard.cli.options import plugin_option, results_option, tag_option
from sentiboard.errors import printable
lazy from sentiboard.saving import winner


@click.command()
@click.argument("row")
@click.option("--output", required=True, type=Path, metavar="DIR", help="The folder to write.")
@click.option("--replace", is_flag=True, help="Write over a model that was saved there before.")
@results_option
@tag_option
@click.option(
    "--dataset", metavar="NAME", help="The dataset to train on, if the leaderboard has several."
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="The seed to train with. Default: 0.",
)
@click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    help="Where torch models train. Default: auto.",
)
@plugin_option
def save(row: str, output: Path, **options: Any) -> None:
    """Train a row on all the labelled examples, and save it for use.

    ROW is the name of a system on the newest leaderboard.
    """
    winner.save(row, output, **options)
    click.echo(printable(f"Saved to {output}. `sentiboard predict` labels texts with it."))
