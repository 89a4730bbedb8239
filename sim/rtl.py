"""The core in compiled simulation."""

import ctypes
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from gliaflow.errors import ToolError

from ..boards.driver import Driver
from ..hdl.assembler import Stream
from ..hdl.config import CoreConfig
from ..hdl.verilog import TOP, core_verilog
from .compiled import compile_library

_SLICE = 1 << 18  # cycles between two looks from Python, which is when Ctrl-C is seen
_PATIENCE = 1 << 24  # cycles with no word in or out; no program on any board takes as many


class _Transfer(ctypes.Structure):
    _fields_ = (
        ("words", ctypes.c_void_p),
        ("words_left", ctypes.c_uint64),
        ("replies", ctypes.c_void_p),
        ("replies_left", ctypes.c_uint64),
        ("cycles", ctypes.c_uint64),
        ("moved_at", ctypes.c_uint64),
    )


class StreamSimulator(Driver):
    """Any Verilog whose top module has the name and ports of `core_verilog`'s."""

    name = "the simulated core"

    def __init__(self, sources: Mapping[str, str], flags: Sequence[str] = ()) -> None:
        shim = Path(__file__).with_name("stream_shim.cpp")
        self._library = compile_library(TOP, sources, shim, flags)
        self._library.simulation_open.restype = ctypes.c_void_p
        self._library.simulation_run.restype = ctypes.c_bool
        self._simulation = ctypes.c_void_p(self._library.simulation_open())
        self._clock = 0

    def exchange(self, words: Stream, replies: int) -> Stream:
        if not self._simulation:
            raise ToolError(f"{self.name} is closed")
        words, reply = np.ascontiguousarray(words, np.uint16), np.empty(replies, np.uint16)
        transfer = _Transfer(words.ctypes.data, words.size, reply.ctypes.data, replies)
        arguments = self._simulation, ctypes.byref(transfer), ctypes.c_uint64(_SLICE)
        while not self._library.simulation_run(*arguments):
            if transfer.cycles - transfer.moved_at > _PATIENCE:
                raise ToolError(
                    f"{self.name} hangs, with {transfer.words_left} words still to take "
                    f"and {transfer.replies_left} to give"
                )
        self._clock += transfer.cycles
        return reply

    def clock(self) -> int:
        return self._clock

    def close(self) -> None:
        self._library.simulation_close(self._simulation)
        self._simulation = ctypes.c_void_p()


class RtlSimulator(StreamSimulator):
    def __init__(self, config: CoreConfig) -> None:
        super().__init__({f"{TOP}.v": core_verilog(config)})
