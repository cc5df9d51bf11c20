"""The `sentiboard` command. Heavy imports wait until a subcommand needs them."""

import shlex
import signal
import sys
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sentiboard.cli.output import Output, checked_output
from sentiboard.errors import InputError, Question, printable
from sentiboard.folders import DEFAULT_RESULTS, personal
from sentiboard.reports.formats import COMPARISON_FORMATS, FORMATS

if TYPE_CHECKING:
    from sentiboard.reports.leaderboard import Leaderboard

F = TypeVar("F", bound=Callable[..., Any])

RUN_FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
_LOOKS = ("per_class", "no_text")
_DRY_RUN_FORMATS = ("table", "json")


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (InputError, OSError) as error:
            message = _with_commands(error) if isinstance(error, Question) else str(error)
            click.echo("\n".join(map(printable, f"Error: {message}".split("\n"))), err=True)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


def _with_commands(question: Question) -> str:
    """The question, and for each answer the user's own command with that answer in it."""
    from sentiboard.boards.notation import format_value

    def command(choice: Mapping[str, Any], spec: str) -> str:
        swaps = {question.spec: spec, f"--dataset={question.spec}": f"--dataset={spec}"}
        words = [swaps.get(word, word) for word in sys.argv[1:]]
        if words == sys.argv[1:]:  # the spec stands in a board file
            component = spec.partition("(")[0]
            for name, value in choice.items():
                words += ["--set", f"{component}.{name}={personal(format_value(value))}"]
        return shlex.join(["sentiboard", *words])

    if not question.rewritten:
        return str(question)
    return question.followed_by("Run", list(map(command, question.choices, question.rewritten)))


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _repeatable(*names: str, metavar: str, help: str) -> Callable[[F], F]:
    return click.option(*names, multiple=True, metavar=metavar, help=f"{help} Repeatable.")


_plugin_option: Callable[[Any], Any] = _repeatable(
    "--plugin", "plugins", metavar="FILE", help="Load a plugin from a Python file."
)
_board_options = _together(
    click.argument("board", required=False),
    _repeatable("--dataset", metavar="SPEC", help="A file, folder or name to replace the board's."),
    _repeatable("--system", "systems", metavar="SPEC", help="Add a row: 'featurizer + model'."),
    _repeatable("--only", metavar="NAME", help="Keep only this row, or those like '*tree*'."),
    _repeatable("--set", metavar="NAME.PARAM=VALUE", help="Change a parameter in every row."),
    _plugin_option,
)
_results_option: Callable[[Any], Any] = click.option(
    "--results", default=DEFAULT_RESULTS, metavar="DIR", help="Where runs are stored."
)


_jobs_option: Callable[[Any], Any] = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Runs at once. Default: a core each."
)


def _output_options(formats: Collection[str]) -> Callable[[F], F]:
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


_metric_options = _together(
    click.option(
        "--metric", metavar="NAME", help="What to judge by. `run` stops and tunes by it too."
    ),
    _repeatable("--show", metavar="NAME", help="A further metric, such as 'recall(negative)'."),
)
_report_options = _together(
    _metric_options,
    click.option("--against", metavar="ROW", help="Test only the pairs that include this row."),
    click.option("--per-class", is_flag=True, help="Add precision, recall and F1 for each class."),
    _output_options(FORMATS),
)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sentiboard")
def main() -> None:
    """Train text classifiers over many seeds, and see which is really better.

    Start with: sentiboard run quickstart
    """


@main.command()
@_board_options
@click.option("--seeds", type=int, metavar="N", help="Use seeds 0 to N-1 in every row.")
@click.option("--score", metavar="dev|test", help="The split to score.")
@click.option(
    "--stop-fraction",
    type=float,
    metavar="SHARE",
    help="The share of train to stop on when dev is scored.",
)
@click.option("--budget", type=int, metavar="N", help="Trials for each tuned row. Default: 20.")
@_jobs_option
@click.option("--threads", type=int, metavar="N", help="Threads for each run. Default: 1.")
@click.option("--device", default="auto", metavar="auto|cpu|cuda", help="Where torch models train.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Fail a run that takes longer.")
@click.option("--scheduler", metavar="ADDRESS", help="Train on this Dask cluster.")
@click.option("--shard", metavar="I/N", help="Train only the Ith of N fixed shares.")
@_results_option
@click.option("--tag", metavar="NAME", help="A name to find this leaderboard by later.")
@click.option("--dry-run", is_flag=True, help="Say what would be trained and why, and stop.")
@click.option(
    "--debug", is_flag=True, help="Train in this process, for breakpoint(). Stores nothing."
)
@_report_options
def run(board: str | None, dry_run: bool, **options: Any) -> None:
    """Train what is not stored yet, and print the leaderboard.

    BOARD is the name of a shipped board, or the path of a .toml file.
    """
    from sentiboard import api

    formats = _DRY_RUN_FORMATS if dry_run else FORMATS
    output = checked_output(options.pop("format"), options.pop("output"), formats)
    looks = {name: options.pop(name) for name in _LOOKS}
    if dry_run:
        output.write(api.run(board, dry_run=True, **options).render)
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a job scheduler sends
    try:
        leaderboard = api.run(board, **options)
    except api.PartlyRefused as refusal:
        if any(result.answers for result in refusal.leaderboard.results):
            _show(refusal.leaderboard, output, **looks)
        raise
    except api.Interrupted as interrupt:
        _show(interrupt.leaderboard, output, **looks)
        click.echo("Interrupted. The same command continues from here.", err=True)
        raise
    _show(leaderboard, output, **looks)
    trained, reused, failed = (leaderboard.runs[n] for n in ("computed", "reused", "failed"))
    counts = f"{trained} run{'s' * (trained != 1)} trained, {reused} reused, {failed} failed"
    where = "Nothing is stored" if options["debug"] else f"Results are in {options['results']}"
    click.echo(printable(f"{counts}. {where}."), err=True)
    if failed:
        raise SystemExit(RUN_FAILED)


@main.command()
@click.argument("folders", nargs=-1, metavar="[DIR]...")
@_repeatable("--tag", metavar="NAME", help="An earlier leaderboard, by its tag or board.")
@click.option("--baseline", metavar="DIR", help="Exit 1 unless its rows are matched by these.")
@click.option(
    "--tolerance", default=0.01, metavar="DROP", help="The drop to rule out. Default: 0.01."
)
@_plugin_option
@_report_options
def report(folders: tuple[str, ...], **options: Any) -> None:
    """Print stored leaderboards, without training.

    Takes the newest leaderboard of each results folder, and merges them.
    """
    from sentiboard import api

    output = checked_output(options.pop("format"), options.pop("output"), FORMATS)
    looks = {name: options.pop(name) for name in _LOOKS}
    leaderboard = api.report(*folders, **options)
    _show(leaderboard, output, **looks)
    for ruling in leaderboard.regressions:
        click.echo(printable(f"{ruling.system} on {ruling.dataset}: {ruling.reason}."), err=True)
    if leaderboard.runs["failed"] or "unfinished" in leaderboard.runs or leaderboard.regressions:
        raise SystemExit(RUN_FAILED)


@main.command()
@click.argument("a")
@click.argument("b")
@click.option("--dataset", metavar="NAME", help="Which dataset, if the rows have several.")
@_results_option
@_metric_options
@_plugin_option
@_output_options(COMPARISON_FORMATS)
def compare(
    a: str, b: str, dataset: str | None, results: str, no_text: bool, **options: Any
) -> None:
    """Set two rows of the newest leaderboard head to head.

    ROW@TAG names a row of an earlier one, by its tag or board.
    """
    from sentiboard import api

    destination = checked_output(options.pop("format"), options.pop("output"), COMPARISON_FORMATS)
    comparison = api.report(results, **options).compare(a, b, dataset=dataset, text=not no_text)
    destination.write(comparison.render)


@main.command()
@_results_option
@click.option("--tag", metavar="NAME", help="An earlier leaderboard, by its tag or board.")
@click.option("--sample", type=click.IntRange(0), default=1, metavar="N", help="Seeds of each row.")
@click.option("--all", "everything", is_flag=True, help="Every seed of each row.")
@_plugin_option
@_jobs_option
def verify(sample: int, everything: bool, **options: Any) -> None:
    """Train stored runs again, and compare their predictions."""
    from sentiboard import verification

    click.echo(found := verification.verify(sample=None if everything else sample, **options))
    if not found.passed:
        raise SystemExit(RUN_FAILED)


@main.command()
@_results_option
@click.option("--cache", is_flag=True, help="Remove whatever can be rebuilt.")
@click.option("--runs", is_flag=True, help="Remove superseded runs. Tagged ones always stay.")
def clean(**options: Any) -> None:
    """Show the space that the cache and superseded runs take, or reclaim it."""
    from sentiboard.store import cleaning

    click.echo(cleaning.clean(**options))


@main.command(name="list")
@click.argument("name", required=False)
@_plugin_option
def list_(name: str | None, plugins: tuple[str, ...]) -> None:
    """List boards, datasets, featurizers, models and metrics, or describe one."""
    from sentiboard.planning.catalogue import catalogue

    click.echo(catalogue(name, plugins))


@main.command()
@click.argument("dataset")
@_repeatable("--vectors", metavar="SPEC", help="Give the coverage of these word vectors.")
@_plugin_option
@click.option("--format", type=click.Choice(COMPARISON_FORMATS), default="table")
def inspect(dataset: str, format: str, **options: Any) -> None:
    """Show a dataset's sizes, classes, lengths, repeats and overlaps."""
    from sentiboard import inspection

    found = inspection.inspect(dataset, **options)
    Output(format).write(found.render)
    if found.faults:
        raise SystemExit(RUN_FAILED)


@main.command()
@_board_options
def fetch(board: str | None, **options: Any) -> None:
    """Download what a board needs, and print where it is."""
    from sentiboard import api

    paths = api.fetch(board, **options)
    for path in paths:
        click.echo(path)
    if not paths:
        click.echo("This board needs no download.", err=True)


@main.command()
@click.argument("name", type=click.Path(file_okay=False, path_type=Path))
@click.option("--kind", type=click.Choice(["model", "featurizer", "dataset"]), default="model")
def new(name: Path, kind: str) -> None:
    """Write a plugin package to start from, in the folder NAME."""
    from sentiboard.authoring.scaffold import new_package

    click.echo(f"Wrote {printable(str(name))}.\n\n{new_package(name, kind)}", nl=False)


@main.command()
@click.argument("name")
@_plugin_option
@_repeatable("--skip", metavar="RULE", help="Leave out a rule.")
def check(name: str, plugins: tuple[str, ...], skip: tuple[str, ...]) -> None:
    """Hold a dataset, featurizer or model to the contract.

    NAME may have parameters, or be a whole system: 'glove + mine(hidden=8)'.
    """
    from sentiboard.authoring import checking

    click.echo(found := checking.check(name, plugins=plugins, skip=skip))
    if found.broken:
        raise SystemExit(RUN_FAILED)


def _show(leaderboard: "Leaderboard", output: Output, per_class: bool, no_text: bool) -> None:
    output.write(partial(leaderboard.render, per_class=per_class, text=not no_text))
