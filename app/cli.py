"""The `wordlock` command: gathers the subcommands and turns errors into one sentence."""

import os
import pkgutil
import sys
from importlib import import_module

import typer

from . import commands
from .errors import USER_ERRORS, describe_error
from .shell import print_in_utf8

INTERRUPTED = 130
"""The shell's exit status for Ctrl-C, into which Typer turns a KeyboardInterrupt."""


def build_cli() -> typer.Typer:
    """Each module of `commands` offers `command`: a function, or a Typer of subcommands."""
    cli = typer.Typer(
        help="EEG reading experiments, from the spreadsheet to the report. "
        "New here? Try `wordlock demo`.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    cli.callback()(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{module.name}").command
        name = module.name.rstrip("_")
        if isinstance(command, typer.Typer):
            cli.add_typer(command, name=name)
        else:
            cli.command(name)(command)
    return cli


def main() -> None:
    print_in_utf8()
    # PyTorch's threads spin while they wait, which takes ten times as long on a busy computer.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        build_cli()(prog_name="wordlock")
    except USER_ERRORS as error:
        print(f"Error: {describe_error(error)}", file=sys.stderr)
        sys.exit(1)
    except (KeyboardInterrupt, SystemExit) as stop:
        if isinstance(stop, SystemExit) and stop.code != INTERRUPTED:
            raise
        print("Stopped by Ctrl-C.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    finally:
        _flush_output()


def _flush_output() -> None:
    """Left to Python's exit, a reader that has gone (`| head`) would cause an error message."""
    try:
        print(end="", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
