"""`sentiboard fetch`"""

from typing import Any

import click

from sentiboard.cli.options import board_options
lazy from sentiboard import api


@click.command()
@board_options
def fetch(board: str | None, **options: Any) -> None:
    """Download what a board needs, and print where it is."""
    paths = api.fetch(board, **options)
    for path in paths:
        click.echo(path)
    if not paths:
        click.echo("This board needs no download.", err=True)
