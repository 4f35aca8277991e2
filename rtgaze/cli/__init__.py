"""The `rtgaze` command. Each module in `commands` is a subcommand, and imports what is slow only when it runs."""

import errno
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, cast

import typer

import rtgaze
from rtgaze.cli import commands
from rtgaze.cli.shared import with_shared_options
from rtgaze.errors import Error, UsageError

INTERRUPTED = 130
_READER_LEFT = errno.EINVAL if sys.platform == "win32" else errno.EPIPE  # as when piped into `head`


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0, 1 for a failure, 2 for a wrong call. A user's mistake is one line, never a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it could not hold every marker and name
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = application()(arguments, prog_name="rtgaze", standalone_mode=False) or 0
        print(end="", flush=True)  # so that a full disk is noticed here
        return status
    except Error as error:
        print(f"rtgaze: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except _WRONG_CALL as error:
        command = error.ctx.command_path if error.ctx else "rtgaze"
        print(f"rtgaze: {error.format_message().rstrip('.')}; see '{command} --help'", file=sys.stderr)
        return 2
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except OSError as error:
        if error.errno != _READER_LEFT or error.filename:
            print(f"rtgaze: {error}; check the disk and the path", file=sys.stderr)
        try:
            print(end="", flush=True)
        except OSError:  # Python would try again as it exits, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


_WRONG_CALL = cast(type[typer.BadParameter], typer.BadParameter.__base__)  # typer does not export it by name


def application() -> typer.Typer:
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(with_shared_options(import_module(f"{commands.__name__}.{module.name}").command))
    return app


def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print it and exit.")] = False
) -> None:
    """Fixations, saccades and pursuits from any eye tracker, live and in replay."""
    if version or context.invoked_subcommand is None:
        print(f"rtgaze {rtgaze.__version__}" if version else context.get_help())
        raise typer.Exit
