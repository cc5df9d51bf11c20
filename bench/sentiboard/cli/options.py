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
    help="Load a plugin from a Python file, or from each file in a folder.",
)
only_option = repeatable(
    "--only",
    metavar="NAME",
    help="Keep only this row, or the rows that match a pattern such as '*tree*'.",
)
_TAG_HELP = "Use the newest leaderboard with this tag or board name."
tag_option = click.option("--tag", metavar="NAME", help=_TAG_HELP)
repeatable_tag_option = repeatable("--tag", metavar="NAME", help=_TAG_HELP)
board_options = _together(
    click.argument("board", required=False),
    repeatable(
        "--dataset",
        metavar="SPEC",
        help="A dataset's name, or your own file or folder. It replaces the board's datasets.",
    ),
    repeatable(
        "--test", "tests", metavar="SPEC", help="Also score every trained model on this dataset."
    ),
    repeatable("--system", "systems", metavar="SPEC", help="Add a row, such as 'ngrams + logreg'."),
    click.option(
        "--submissions",
        metavar="DIR",
        help="Add a row for each plugin or file of answers in this folder.",
    ),
    only_option,
    repeatable(
        "--set",
        metavar="NAME.PARAM=VALUE",
        help="Change one component's parameter in every row, as in logreg.C=0.1.",
    ),
    plugin_option,
)
results_option = click.option(
    "--results",
    default=DEFAULT_RESULTS,
    metavar="DIR",
    help=f"The results folder. Default: {DEFAULT_RESULTS}.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="How many runs to train at once. Default: one on each core, as memory allows.",
)


def output_options(formats: Collection[str]) -> Decorator:
    return _together(
        click.option(
            "--format",
            type=click.Choice(list(formats)),
            help="The report's format. Default: by the suffix of --output, or table.",
        ),
        click.option(
            "--output",
            type=click.Path(dir_okay=False, path_type=Path),
            help="Write the report to a new file, or over an earlier report.",
        ),
        click.option(
            "--no-text",
            is_flag=True,
            help="Leave out every example's text, id and label, and all failure messages.",
        ),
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
        help="The table's format. Default: by the suffix of --output, or csv.",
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
    click.option("--separator", metavar="MARK", help="The mark between columns."),
    click.option(
        "--header/--no-header", default=None, help="Whether the first row names the columns."
    ),
    click.option("--sheet", metavar="NAME", help="Which sheet of a workbook to read."),
    click.option("--member", metavar="NAME", help="Which file of a .zip to read."),
    click.option("--encoding", metavar="NAME", help="The file's encoding. Default: detected."),
    click.option(
        "--escapes/--no-escapes", default=None, help=r"Whether to decode \n and the like."
    ),
)
metric_options = _together(
    click.option(
        "--metric",
        metavar="NAME",
        help="The metric to rank by. `run` also stops and tunes models by it.",
    ),
    repeatable(
        "--show", metavar="NAME", help="Add a column for this metric, such as 'recall(negative)'."
    ),
)
report_options = _together(
    metric_options,
    repeatable("--by", metavar="COLUMN", help="Score each value of this column of the dataset."),
    click.option(
        "--against",
        metavar="ROW",
        help="Compare each row with this one only, and show the gaps and p-values.",
    ),
    click.option(
        "--per-class", is_flag=True, help="Add each class's scores, and each system's mistakes."
    ),
    output_options(FORMATS),
)
