"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

LOG_SECONDS = 15

Advance = Callable[[int, int], None]  # called with how much is done, and of how much


_told: ContextVar[set[str] | None] = ContextVar("told", default=None)


def _console() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def noting(console: Console | None = None) -> Iterator[Callable[[str], None]]:
    """Shows warnings as plain notes, and yields a way to add others.

    Each is shown once until the outermost such block ends.
    """
    told, printer = _told.get(), console or _console()
    told = set() if told is None else told

    def tell(message: object, *_: object, **__: object) -> None:
        if str(message) not in told:
            told.add(str(message))
            printer.print(f"Note: {message}")

    outer = _told.set(told)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = tell
            yield tell
    finally:
        _told.reset(outer)


@contextmanager
def showing(title: str | None) -> Iterator[Advance]:
    """Warnings that arise meanwhile are shown too, once each, as plain notes."""
    console = _console()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    live = console.is_interactive and title is not None
    bar = Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    task, due = bar.add_task(title or "", total=None), time.monotonic() + LOG_SECONDS

    def advance(done: int, total: int) -> None:
        nonlocal due
        bar.update(task, completed=done, total=total)
        if not live and time.monotonic() > due:
            console.print(f"{title}: {done / total:.0%}")
            due = time.monotonic() + LOG_SECONDS

    with noting(console):
        if live:
            with bar:
                yield advance
        else:
            if title:
                console.print(f"{title} ...")
            yield advance
