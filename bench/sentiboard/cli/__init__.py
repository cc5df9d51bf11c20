"""The `sentiboard` command: its subcommands, and how an error reaches the user."""

import sys
from typing import Any

import click

from sentiboard.cli.commands.check import check
from sentiboard.cli.commands.clean import clean
from sentiboard.cli.commands.compare import compare
from sentiboard.cli.commands.export import export
from sentiboard.cli.commands.fetch import fetch
from sentiboard.cli.commands.handout import handout
from sentiboard.cli.commands.inspect import inspect
from sentiboard.cli.commands.list import list_
from sentiboard.cli.commands.new import new
from sentiboard.cli.commands.predict import predict
from sentiboard.cli.commands.report import report
from sentiboard.cli.commands.run import run
from sentiboard.cli.commands.save import save
from sentiboard.cli.commands.verify import verify
from sentiboard.cli.questions import with_answers
from sentiboard.cli.statuses import BAD_INPUT, INTERRUPTED
from sentiboard.errors import InputError, Question, printable


class _Commands(click.Group):
    """Turns bad input and Ctrl-C into an exit status, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except Question as question:
            _print_error(with_answers(question, sys.argv[1:]))
            ctx.exit(BAD_INPUT)
        except (InputError, OSError) as error:
            _print_error(str(error))
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


def _print_error(message: str) -> None:
    for line in f"Error: {message}".split("\n"):
        click.echo(printable(line), err=True)


@click.group(
    cls=_Commands,
    commands=[
        run,
        report,
        compare,
        export,
        save,
        predict,
        verify,
        clean,
        list_,
        inspect,
        fetch,
        handout,
        new,
        check,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="sentiboard")
def main() -> None:
    """Train text classifiers over many seeds, and see which is really better.

    Start with: sentiboard run quickstart
    """
