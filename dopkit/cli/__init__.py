"""The dopkit command. Only this package prints or exits."""

import io
import os
import signal
import sys
import warnings
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from cython_ext import BudgetError
from dopkit.cli.shared import note
from dopkit.cli.usage import COMMAND_GROUPS, epilog
from treebanks import InputError, InputWarning

COMMANDS = [name for summaries in COMMAND_GROUPS.values() for name in summaries]


class _Commands(TyperGroup):
    """Each command is the function of that name in its own module, imported only if it runs."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands by job, without importing any of them."""
        width = max(map(len, COMMANDS))  # so that the groups line up
        for job, summaries in COMMAND_GROUPS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), text) for name, text in summaries.items()])

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:  # all, to suggest the nearest
            own = "evaluate" if name == "eval" else name
            module, holder = import_module(f"dopkit.cli.{own}"), typer.Typer(rich_markup_mode=None)
            if hasattr(module, "app"):
                holder.add_typer(module.app, name=name)
            else:
                kind = getattr(module, "Command", None)
                holder.command(name, cls=kind, epilog=epilog(name))(getattr(module, own))
            self.commands[name] = typer.main.get_group(holder).commands[name]
        return self.commands.get(cmd_name)


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    epilog=epilog(""),
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("dopkit", version("dopkit"))
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Train a grammar on a treebank, parse with it, and score the result."""


def main() -> None:
    """Run a command, and turn what a user can put right into one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler would wait for a kernel
    sys.set_int_max_str_digits(0)  # counts of parses are exact, however long
    warnings.simplefilter("always", InputWarning)
    warnings.showwarning = lambda message, *_, **__: note(f"note: {message}")
    try:
        try:
            app(prog_name="dopkit")
        finally:
            sys.stdout.flush()
    except (InputError, BudgetError) as error:
        _fail(str(error))
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit flushes it again
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        _fail(f"{error.filename or 'cannot write the output'}: {error.strerror or error}")
    except MemoryError:
        _fail("out of memory; for parse, try a lower --memory or fewer --jobs")


def _fail(message: str) -> NoReturn:
    note(f"error: {message}")
    sys.exit(1)
