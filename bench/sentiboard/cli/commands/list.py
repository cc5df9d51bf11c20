"""`sentiboard list`"""

import click

from sentiboard.cli.options import plugin_option
lazy from sentiboard.planning.catalogue import catalogue


@click.command(name="list")
@click.argument("name", required=False)
@plugin_option
def list_(name: str | None, plugins: tuple[str, ...]) -> None:
    """List boards, datasets, featurizers, models and metrics, or describe one."""
    click.echo(catalogue(name, plugins))
