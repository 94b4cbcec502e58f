"""The command group: experiments as commands, and errors as exit statuses."""

import signal
import threading
from contextlib import ExitStack
from typing import Any

import click

from simlab.engine.config.catalogue import bundled_experiments
from simlab.errors import InputError, SimlabError


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which ends a run as Ctrl-C does."""


def _terminate(*_: object) -> None:
    raise _Terminated


class Simlab(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *_table_commands()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands or cmd_name not in _table_commands():
            return self.commands.get(cmd_name)
        from simlab.cli.table_command import table_command

        return table_command(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # Click's own version builds every command, which would import every experiment.
        with formatter.section("Commands"):
            formatter.write_dl([(n, c.get_short_help_str(80)) for n, c in self.commands.items()])
        with formatter.section("Methods for your own table (simlab NAME FILE)"):
            formatter.write_dl(list(_table_commands().items()))

    def invoke(self, ctx: click.Context) -> Any:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                stack.callback(
                    signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, _terminate)
                )
            try:
                return super().invoke(ctx)
            except SimlabError as error:
                click.echo(f"Error: {error}", err=True)
                ctx.exit(2 if isinstance(error, InputError) else 1)
            except OSError as error:
                if error.filename is None:
                    raise
                cause = f"{error.filename} cannot be used: {error.strerror}"
                click.echo(f"Error: {cause}. Check its name and permissions.", err=True)
                ctx.exit(2)
            except KeyboardInterrupt as stop:
                click.echo("\nStopped. With the cache on, the same command resumes.", err=True)
                ctx.exit(128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT))


def _table_commands() -> dict[str, str]:
    return {
        name: found.summary for name, found in bundled_experiments().items() if found.is_command
    }
