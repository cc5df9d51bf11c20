"""`sentiboard check`"""

import click

from sentiboard.cli.options import plugin_option, repeatable
from sentiboard.cli.statuses import RUN_FAILED
lazy from sentiboard.authoring import checking


@click.command()
@click.argument("name")
@plugin_option
@repeatable("--skip", metavar="RULE", help="Leave out a rule.")
def check(name: str, plugins: tuple[str, ...], skip: tuple[str, ...]) -> None:
    """Hold a dataset, featurizer or model to the contract.

    NAME may have parameters, or be a whole system: 'glove + mine(hidden=8)'.
    """
    found = checking.check(name, plugins=plugins, skip=skip)
    click.echo(found)
    if found.broken:
        raise SystemExit(RUN_FAILED)
