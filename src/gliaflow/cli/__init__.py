"""The `gliaflow` command."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from ..errors import GliaflowError
from . import commands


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
            return super().invoke(ctx)
        except GliaflowError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_code)


@click.group(cls=Commands)
@click.version_option(package_name="gliaflow")
def main() -> None:
    """From data to an FPGA that learns on the chip, checked bit for bit."""
