"""`sentiboard check`"""

import click

from sentiboard.cli.options import plugin_option, repeatable
from sentiboard.cli.statuses import RUN_FAILED
lazy from sentiboard.authoring import checking


@click.command()
@click.argument("name")
@plugin_option
@repeatable("--skip", metavar="RULE", help="Leave out this rule of the contract.")
def check(name: str, plugins: tuple[str, ...], skip: tuple[str, ...]) -> None:
    """Test that a dataset, featurizer or model keeps the contract for plugins.

    NAME may have parameters, or be a whole system: 'glove + mine(hidden=8)'.
    """
    found = checking.check(name, plugins=plugins, skip=skip)
    click.echo(found)
    if found.broken:
        raise SystemExit(RUN_FAILED)
