"""A board on a serial port, or behind any URL that pyserial knows."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import serial

from gliaflow.errors import InputError, ToolError

from ..hdl.link.uart import BITS, SLOWEST
from .link.driver import LinkDriver

_HINTS: dict[int | None, str] = {
    errno.ENOENT: "there is no such port; `gliaflow doctor` lists the likely ones",
    errno.EAGAIN: "another program is using it",
    errno.EBUSY: "another program is using it",
    errno.EACCES: "permission is denied; on Linux, join the group that owns it (often dialout)",
}


class SerialLine:
    def __init__(self, url: str, baud: int) -> None:
        if baud < SLOWEST:
            raise InputError(f"baud is {baud}; it must be at least {SLOWEST}")
        self.name, self.baud = url, baud
        try:
            self._port = serial.serial_for_url(
                url,
                baud,
                timeout=min(200 * BITS / baud, 0.005),
                write_timeout=None if url.lower().startswith("rfc2217:") else 5,  # it has none
                exclusive=True,
            )
        except ValueError as error:
            raise InputError(f"cannot use {url} at {baud:,} baud: {error}") from error
        except OSError as error:
            raise ToolError(f"cannot open {url}: {_HINTS.get(error.errno, error)}") from error
        # An FTDI bridge otherwise holds short answers back for 16 ms. Only Linux has the switch.
        with suppress(AttributeError, NotImplementedError, ValueError):
            self._port.set_low_latency_mode(True)

    def write(self, data: bytes) -> None:
        with self._plugged_in():
            self._port.write(data)

    def read(self) -> bytes:
        with self._plugged_in():
            return self._port.read(4096)

    def now(self) -> float:
        return time.monotonic()

    def close(self) -> None:
        self._port.close()

    @contextmanager
    def _plugged_in(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ToolError(f"lost the board on {self.name}: is it unplugged? ({error})") from error


class SerialDriver(LinkDriver):
    def __init__(self, url: str, baud: int) -> None:
        super().__init__(SerialLine(url, baud))
