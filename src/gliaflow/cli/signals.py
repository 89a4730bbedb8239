"""Ending on SIGTERM as on Ctrl-C: with what was learnt kept, and no tool left running."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Terminated(KeyboardInterrupt):
    exit_code = 128 + signal.SIGTERM


@contextmanager
def ending_cleanly() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # it alone gets signals
        yield
        return
    before = signal.signal(signal.SIGTERM, _terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _terminate(*_: object) -> None:
    """Ctrl-C reaches every process of a command, but this signal only the first."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.terminate()
    raise Terminated
