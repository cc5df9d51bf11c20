"""`sentiboard clean`"""

from typing import Any

import click

from sentiboard.cli.options import results_option
lazy from sentiboard.store import cleaning


@click.command()
@results_option
@click.option("--cache", is_flag=True, help="Remove whatever can be rebuilt. Downloads stay.")
@click.option(
    "--runs", is_flag=True, help="Remove runs that later ones have superseded. Tagged ones stay."
)
def clean(**options: Any) -> None:
    """Show the space that the cache and superseded runs take, or reclaim it."""
    click.echo(cleaning.clean(**options))
