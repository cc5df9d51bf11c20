"""The options that several commands share."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, get_args

import click

from sentiboard.data.readers.names import Format
from sentiboard.folders import DEFAULT_RESULTS
from sentiboard.reports.formats import FORMATS
from sentiboard.tables.formats import TABLE_FORMATS

type Decorator = Callable[[Any], Any]


def _together(*options: Decorator) -> Decorator:
    """One decorator that adds all these options, in this order."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def repeatable(*names: str, metavar: str, help: str) -> Decorator:
    return click.option(*names, multiple=True, metavar=metavar, help=f"{help} Repeatable.")


plugin_option = repeatable(
    "--plugin",
    "plugins",
    metavar="PATH",
    help="Load a plugin from a Python file, or each in a folder.",
)
board_options = _together(
    click.argument("board", required=False),
    repeatable("--dataset", metavar="SPEC", help="A file, folder or name to replace the board's."),
    repeatable("--test", "tests", metavar="SPEC", help="A further dataset to score every fit on."),
    repeatable("--system", "systems", metavar="SPEC", help="Add a row: 'featurizer + model'."),
    click.option(
        "--submissions", metavar="DIR", help="Add a row for each plugin or file of answers."
    ),
    repeatable("--only", metavar="NAME", help="Keep only this row, or those like '*tree*'."),
    repeatable("--set", metavar="NAME.PARAM=VALUE", help="Change a parameter in every row."),
    plugin_option,
)
results_option = click.option(
    "--results", default=DEFAULT_RESULTS, metavar="DIR", help="Where runs are stored."
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Runs at once. Default: a core each."
)


def output_options(formats: Collection[str]) -> Decorator:
    return _together(
        click.option(
            "--format",
            type=click.Choice(list(formats)),
            help="Default: by the suffix of --output, or table.",
        ),
        click.option(
            "--output",
            type=click.Path(dir_okay=False, path_type=Path),
            help="Write the report to a new file, or over an earlier report.",
        ),
        click.option("--no-text", is_flag=True, help="Leave out the texts and labels of examples."),
    )


table_output_option = click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a .csv, .tsv, .jsonl, .xlsx or .parquet file.",
)
table_output_options = _together(
    table_output_option,
    click.option(
        "--format",
        type=click.Choice(list(TABLE_FORMATS)),
        help="Default: by the suffix of --output, or csv.",
    ),
)
reading_options = _together(
    repeatable("--text", metavar="COLUMN", help="The column of texts, by name or number."),
    click.option(
        "--read-as",
        type=click.Choice(get_args(Format)),
        metavar="FORM",
        help="The form of FILE, if it is misjudged. `texts` takes each line for a text.",
    ),
    click.option("--separator", metavar="MARK", help="What parts the columns."),
    click.option("--header/--no-header", default=None, help="Whether a row names the columns."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--member", metavar="NAME", help="The file inside a .zip."),
    click.option("--encoding", metavar="NAME", help="Default: detected."),
    click.option("--escapes/--no-escapes", default=None, help=r"Decode \n and the like."),
)
metric_options = _together(
    click.option(
        "--metric", metavar="NAME", help="What to judge by. `run` stops and tunes by it too."
    ),
    repeatable("--show", metavar="NAME", help="A further metric, such as 'recall(negative)'."),
)
report_options = _together(
    metric_options,
    repeatable("--by", metavar="COLUMN", help="Score each value of this column of the dataset."),
    click.option("--against", metavar="ROW", help="Test only the pairs that include this row."),
    click.option("--per-class", is_flag=True, help="Add each class's scores, and the mistakes."),
    output_options(FORMATS),
)
