"""Runs inside the simulator: an export's files through cocotbext-axi's source and sink."""

import json
import random
from itertools import cycle
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource


def words(name):
    return [int(line, 16) for line in Path(f"{name}.hex").read_text().split()]


@cocotb.test(timeout_time=2, timeout_unit="ms")
@cocotb.parametrize(pauses=[(0, 0), (0.4, 0.8)])
async def vectors(dut, pauses):
    Clock(dut.clk, 10, "ns").start()
    source = AxiStreamSource(
        AxiStreamBus.from_prefix(dut, "s_axis"), dut.clk, dut.rst, byte_size=16
    )
    sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst, byte_size=16)
    rng = random.Random(0)
    for end, share in zip((source, sink), pauses, strict=True):
        end.log.setLevel("WARNING")
        end.set_pause_generator(cycle([rng.random() < share for _ in range(101)]))
    dut.rst.value = 1
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0

    async def frames(total):
        received = []
        while sum(map(len, received)) < total:
            received.append(list((await sink.recv()).tdata))
        return received

    await source.send(words("load") + words("stimulus") + words("read_state"))
    answers = await frames(len(words("expected")))
    state = await frames(json.loads(Path("core.json").read_text())["state_words"])
    await ClockCycles(dut.clk, 100)
    assert sink.empty() and dut.idle.value and not dut.m_axis_tvalid.value
    with Path("received.jsonl").open("a") as file:
        print(json.dumps([answers, state]), file=file)
