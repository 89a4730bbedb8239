"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

LOG_SECONDS = 15

Advance = Callable[[int, int], None]  # called with how much is done, and of how much


@contextmanager
def showing(title: str | None) -> Iterator[Advance]:
    """Warnings that arise meanwhile are shown too, once each, as plain notes."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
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
    task, due, told = bar.add_task(title or "", total=None), time.monotonic() + LOG_SECONDS, set()

    def advance(done: int, total: int) -> None:
        nonlocal due
        bar.update(task, completed=done, total=total)
        if not live and time.monotonic() > due:
            console.print(f"{title}: {done / total:.0%}")
            due = time.monotonic() + LOG_SECONDS

    def tell(message: object, *_: object, **__: object) -> None:
        if str(message) not in told:
            told.add(str(message))
            console.print(f"Note: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = tell
        if live:
            with bar:
                yield advance
        else:
            if title:
                console.print(f"{title} ...")
            yield advance
