"""A failure's waveform, cut down to what a person can read, and a GTKWave view that opens on it."""

import gzip
import re
from collections.abc import Iterator
from io import StringIO
from pathlib import Path

from vcd.gtkw import GTKWSave

from gliaflow.outputs import write_atomically

from .batch import Place

PERIOD = 10  # of the harness's clock, in ns
WAVEFORM, VIEW = "failure.vcd.gz", "failure.gtkw"

_PORTS = ("clk", "rst", "idle", "s_axis_tvalid", "s_axis_tready", "s_axis_tdata")
_REPLIES = ("m_axis_tvalid", "m_axis_tready", "m_axis_tlast", "m_axis_tdata")
_VERDICT = ("cycle", "expected", "mismatch")
_LANE = (
    "bus",
    "total",
    "write_1",
    "reader__addr",
    "write_address",
    "written",
    "store_glia_1",
    "write_group",
)
_SIGNED = ("m_axis_tdata", "expected", "result", "bus", "total", "written")
# Amaranth's intermediate values, Yosys's, and ports that lost their names.
_NAMELESS = re.compile(r"[$_]|port\$")


def windows(place: Place, lanes: int) -> tuple[range, ...]:
    """The cycles to record. More lanes have more signals, so they get fewer cycles."""
    before = min(400, 8000 // lanes)
    cycles = [cycle for cycle in (place.cycle, place.replay_cycle) if cycle is not None]
    return tuple(range(max(cycle - before, 1), cycle + 20) for cycle in cycles)


def write_waveform(out: Path, recorded: bytes, place: Place, first_cycle: int) -> None:
    """`recorded` is the simulator's VCD, which starts in `first_cycle`."""
    head, _, changes = recorded.decode(errors="replace").partition("$enddefinitions $end")
    signals = list(_signals(head))
    lines = [*_header(signals), *_changes(changes, {code for code, _, _ in signals}, first_cycle)]
    write_atomically(out / WAVEFORM, gzip.compress("\n".join([*lines, ""]).encode(), mtime=0))
    widths = {".".join(path): width for _, width, path in signals}
    write_atomically(out / VIEW, _view(widths, place).encode())


Signal = tuple[str, int, tuple[str, ...]]  # its code in the file, its width, its scopes and name


def _signals(head: str) -> Iterator[Signal]:
    """The core's named signals, and those of the harness that are about the core."""
    scopes: list[str] = []
    named = set()
    for keyword, text in re.findall(r"\$(scope|upscope|var) (.*?)\s*\$end", head):
        words = text.split()
        if keyword != "var":
            scopes = [*scopes, words[1]] if keyword == "scope" else scopes[:-1]
            continue
        _, width, code, name, *_ = words
        name = name.removeprefix("\\")
        if "gliaflow_harness" not in scopes or _NAMELESS.match(name) or "[" in name:
            continue
        inside = scopes[scopes.index("gliaflow_harness") + 1 :]
        if inside[:1] == ["dut"] or (not inside and name in (*_PORTS, *_REPLIES, *_VERDICT)):
            # Amaranth tells a module's equal names apart with $ and a number.
            choices = re.sub(r"\$\d+", "", name), name.replace("$", "_")
            for path in (("bench", *inside, each.replace(".", "_")) for each in choices):
                if path not in named:
                    named.add(path)
                    yield code, int(width), path
                    break


def _header(signals: list[Signal]) -> Iterator[str]:
    yield "$timescale 1ns $end"
    opened: tuple[str, ...] = ()
    for code, width, path in sorted(signals, key=lambda signal: (signal[2][:-1], signal[2])):
        while path[:-1][: len(opened)] != opened:
            opened = opened[:-1]
            yield "$upscope $end"
        yield from (f"$scope module {scope} $end" for scope in path[len(opened) : -1])
        opened = path[:-1]
        yield f"$var wire {width} {code} {path[-1]}{_bits(width, ' ')} $end"
    yield from ["$upscope $end"] * len(opened)
    yield "$enddefinitions $end"


def _changes(text: str, codes: set[str], first_cycle: int) -> Iterator[str]:
    """Time is moved so that cycle n begins at n periods."""
    shift = None
    for line in filter(None, text.splitlines()):
        if line[0] == "#":
            shift = first_cycle * PERIOD - int(line[1:]) if shift is None else shift
            yield f"#{int(line[1:]) + shift}"
        elif line[0] != "$" and (line.partition(" ")[2] or line[1:]) in codes:
            yield line


def _bits(width: int, gap: str = "") -> str:
    return f"{gap}[{width - 1}:0]" if width > 1 else ""


def _view(widths: dict[str, int], place: Place) -> str:
    """An edit of the core may lack some of these signals, and they are left out."""
    core, lane = "bench.dut.core", f"lane_{place.lane or 0}"
    groups = {
        "ports": ("bench", ("cycle", *_PORTS, *_REPLIES, "expected", "mismatch")),
        "sequencer": (
            f"{core}.sequencer",
            ("busy", "pc", "instruction_flags_kind", "row", "column"),
        ),
        lane: (f"{core}.lanes.{lane}", _LANE),
        "finisher": (f"{core}.finisher", ("result", "address", "store", "send")),
        "queue": (f"{core}.queue", ("w_en", "w_level", "w_port__addr", "r_port__addr")),
    }
    cycle = (place.cycle if place.replay_cycle is None else place.replay_cycle) or 0
    view = GTKWSave(text := StringIO())
    view.dumpfile(WAVEFORM, abspath=False)
    view.size(1400, 1000)
    view.sst_expanded(False)
    view.signals_width(330)
    view.timestart(max(cycle - 10, 0) * PERIOD)
    view.zoom_markers(-5.0, cycle * PERIOD, a=(place.cycle or 0) * PERIOD)  # type: ignore[arg-type]
    for title, (scope, names) in groups.items():
        with view.group(title):
            for name in names:
                if width := widths.get(f"{scope}.{name}"):
                    form = "signed" if name in _SIGNED else "hex" if "tdata" in name else "dec"
                    view.trace(
                        f"{scope}.{name}{_bits(width)}", datafmt=form if width > 1 else "bin"
                    )
    return text.getvalue()
