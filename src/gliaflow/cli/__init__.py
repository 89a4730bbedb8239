"""The `gliaflow` command."""

import pkgutil
import warnings
from importlib import import_module
from typing import Any

import click

from ..errors import GliaflowError, InputError
from . import commands
from .options import note
from .signals import Terminated, ending_cleanly


class Commands(click.Group):
    """Each module of `gliaflow.cli.commands` holds the command of its own name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{commands.__name__}.{name}"), name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with ending_cleanly(), warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: note(f"Note: {message}")
                return super().invoke(ctx)
        except Terminated:
            ctx.exit(Terminated.exit_code)
        except GliaflowError as error:
            note(f"Error: {error}")
            ctx.exit(error.exit_code)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            note(f"Error: {error.filename or 'the system says'}: {error.strerror or error}")
            ctx.exit(InputError.exit_code)


@click.group(cls=Commands)
@click.version_option(package_name="gliaflow")
def main() -> None:
    """From data to an FPGA that learns on the chip, checked bit for bit."""
