"""The driver for a core behind the link, on any line that carries bytes."""

from typing import Protocol

import numpy as np

from gliaflow.errors import ToolError

from ...hdl.assembler import Stream
from ...hdl.link.uart import BITS
from ..driver import Driver
from .packing import pack
from .session import Session

_LONGEST_PAUSE = 0.25  # seconds between two polls, unless the line is slower than that
_PATIENCE = 20  # longest pauses with no answer, or with nothing moving
_BUSY_PATIENCE = 2400  # the same while the core says that it is at work


class Line(Protocol):
    name: str
    baud: int

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """What arrives within a moment."""

    def now(self) -> float:
        """Seconds."""

    def close(self) -> None: ...


class LinkDriver(Driver):
    """Opens a session, which resets the core, and checks the design's identity."""

    def __init__(self, line: Line) -> None:
        self.line, self.session = line, Session()
        self.name = f"the board on {line.name}"
        self._shortest_pause = self._pause = 0.004 + 300 * BITS / line.baud  # two frames and USB
        self._longest_pause = max(_LONGEST_PAUSE, self._shortest_pause)
        self._usable = True
        try:
            self.config = self.identify()
        except BaseException:
            self.close()
            raise

    def exchange(self, words: Stream, replies: int) -> Stream:
        if not self._usable:
            raise ToolError(f"the session with {self.name} has ended; open it again")
        self._usable = False  # if this is cut short, its replies must not pass for the next one's
        self.session.unconfirmed += pack(words)
        self._converse(2 * replies)
        reply = np.frombuffer(self.session.replies[: 2 * replies], "<u2")
        del self.session.replies[: 2 * replies]
        self._usable = True
        return reply

    def close(self) -> None:
        self._usable = False
        self.line.close()

    def _converse(self, reply_bytes: int) -> None:
        """Patience is counted in polls, so a host that was suspended does not blame the board."""
        line, session = self.line, self.session
        silent = stalled = 0.0  # as shares of the patience
        poll_at = line.now() + self._pause
        while session.unconfirmed or len(session.replies) < reply_bytes:
            if requests := session.requests():
                line.write(requests)
            statuses, retries, progress = session.statuses, session.retries, session.progress
            session.receive(line.read())
            if session.was_reset:
                raise ToolError(f"{self.name} was reset, and has lost what it had learnt")
            if session.statuses != statuses:
                silent = 0.0
            if session.retries != retries:  # the wait was for a loss, not for a slow board
                self._pause = self._shortest_pause
                poll_at = min(poll_at, line.now() + self._pause)
            if session.progress != progress:
                stalled, self._pause = 0.0, max(0.9 * self._pause, self._shortest_pause)
                poll_at = line.now() + self._pause
            elif line.now() >= poll_at:
                waited = self._pause / self._longest_pause
                silent += waited / _PATIENCE
                stalled += waited / (_BUSY_PATIENCE if session.busy else _PATIENCE)
                if silent >= 1 or stalled >= 1:
                    raise ToolError(self._failure(answers=silent < 0.5))
                session.poll()
                self._pause = min(2 * self._pause, self._longest_pause)
                poll_at = line.now() + self._pause

    def _failure(self, answers: bool) -> str:
        if not self.session.opened:
            return (
                f"no gliaflow design answers on {self.line.name} at {self.line.baud:,} baud: "
                "check that the board is flashed, and that the board's name or the baud rate "
                "is the one it was built for"
            )
        if not answers:
            return f"{self.name} has stopped answering: is it unplugged, or switched off?"
        return (
            f"{self.name} answers, but nothing moves: its core hangs, "
            f"or the line is too noisy for {self.line.baud:,} baud"
        )
