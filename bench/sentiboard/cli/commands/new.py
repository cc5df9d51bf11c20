"""`sentiboard new`"""

from pathlib import Path

import click

from sentiboard.errors import printable
lazy from sentiboard.authoring.scaffold import new_package


@click.command()
@click.argument("name", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--kind",
    type=click.Choice(["model", "torch", "featurizer", "dataset", "metric"]),
    default="model",
    help="What the plugin offers. `torch` is a model made from a torch module. Default: model.",
)
def new(name: Path, kind: str) -> None:
    """Write a plugin package to start from, in the folder NAME."""
    readme = new_package(name, kind)
    click.echo(f"Wrote {printable(str(name))}.\n\n{readme}", nl=False)
