"""A design in compiled simulation, seen only at its UART pins."""

import ctypes
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path

from gliaflow.errors import ToolError

from ..hdl.link.uart import BITS
from .compiled import compile_library


class _Transfer(ctypes.Structure):
    _fields_ = (
        ("input", ctypes.c_char_p),
        ("input_left", ctypes.c_uint64),
        ("output", ctypes.c_void_p),
        ("output_count", ctypes.c_uint64),
    )


class UartSimulator:
    """Any Verilog with ports clk, rx and tx, from power-on. Other inputs stay low."""

    def __init__(
        self, top: str, sources: Mapping[str, str], flags: Sequence[str], clock_hz: float, baud: int
    ) -> None:
        self.clock_hz, self.baud = clock_hz, baud
        self.cycles = 0
        self.unsent = bytearray()
        self._unread = b""
        library = compile_library(top, sources, Path(__file__).with_name("uart_shim.cpp"), flags)
        library.simulation_open.restype = ctypes.c_void_p
        self._simulation = ctypes.c_void_p(
            library.simulation_open(ctypes.c_double(baud / clock_hz))
        )
        self._run = library.simulation_run
        self._release = weakref.finalize(self, library.simulation_close, self._simulation)

    @property
    def seconds(self) -> float:
        return self.cycles / self.clock_hz

    def write(self, data: bytes) -> None:
        """Queue bytes, which go to `rx` back to back as time passes."""
        self.unsent += data

    def run(self, byte_times: int) -> bytes:
        """Let the time of so many bytes pass, and return what came from `tx`."""
        if not self._release.alive:
            raise ToolError("the simulator is closed")
        cycles = round(byte_times * BITS * self.clock_hz / self.baud)
        offered = bytes(self.unsent[: byte_times + 1])
        output = ctypes.create_string_buffer(2 * byte_times + 1)
        transfer = _Transfer(offered, len(offered), ctypes.addressof(output), 0)
        self._run(self._simulation, ctypes.byref(transfer), ctypes.c_uint64(cycles))
        self.cycles += cycles
        del self.unsent[: len(offered) - transfer.input_left]
        heard, self._unread = self._unread + output.raw[: transfer.output_count], b""
        return heard

    def read(self, count: int, patience: float) -> bytes:
        """Run until `count` bytes have come. Gives fewer after `patience` quiet seconds."""
        heard, moved_at = bytearray(), self.seconds
        while len(heard) < count and self.seconds - moved_at < patience:
            heard += (new := self.run(16))
            if new or self.unsent:
                moved_at = self.seconds
        self._unread += heard[count:]
        return bytes(heard[:count])

    def close(self) -> None:
        self._release()
