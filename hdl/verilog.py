"""The core as Verilog, with AXI4-Stream ports."""

import re
from functools import cache
from typing import Any

from amaranth import Module, Mux
from amaranth.back import verilog
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..golden_model.formats import BITS
from .config import CoreConfig
from .core import Core

TOP = "gliaflow_core"
_ZERO_CONTENTS = re.compile(r" *initial begin\n(?: *\S+ ?\[\d+\] = \d+'h0+;\n)+ *end\n")


class AxiCore(wiring.Component):
    """`Core` under the port names that AXI4-Stream tools look for."""

    s_axis_tdata: In(BITS)  # a word of a command or a sample
    s_axis_tvalid: In(1)  # there is one
    s_axis_tready: Out(1)  # the core takes it
    m_axis_tdata: Out(BITS)  # a word of an answer, or 0
    m_axis_tlast: Out(1)  # it ends a vector or a register
    m_axis_tvalid: Out(1)  # there is one
    m_axis_tready: In(1)  # the receiver takes it
    idle: Out(1)  # every word taken has had its effect

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core = core = Core(self.config)
        m.d.comb += [
            core.input.payload.eq(self.s_axis_tdata),
            core.input.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(core.input.ready),
            # The queue's RAM starts undefined, and that should not show at a port.
            self.m_axis_tdata.eq(Mux(core.output.valid, core.output.payload.data, 0)),
            self.m_axis_tlast.eq(core.output.valid & core.output.payload.last),
            self.m_axis_tvalid.eq(core.output.valid),
            core.output.ready.eq(self.m_axis_tready),
            self.idle.eq(core.idle),
        ]
        return m


def to_verilog(component: wiring.Component, name: str) -> str:
    """Without source paths, so that the text is the same on every machine."""
    return verilog.convert(component, name=name, emit_src=False, strip_internal_attrs=True)


@cache
def core_verilog(config: CoreConfig) -> str:
    """Its RAMs start undefined, as some FPGAs' do: the driver writes all that the core reads."""
    return _ZERO_CONTENTS.sub("", to_verilog(AxiCore(config), TOP))
