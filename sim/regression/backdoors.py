"""Wires from the harness into the copy of a core that is compiled. No line changes its number."""

import re

_CLIPS = re.compile(r"reg \[31:0\] clips\b[^;]*;")
_NEXT_CLIPS = re.compile(r"\bclips <= ([^;]+);")
_WIRE = re.compile(r"wire \[\d+:0\] (mutant|clip_flips)(?=;)")


def with_clip_flips(verilog: str) -> str:
    """Let a wire flip bits of the clip counter, whose top bit would take 2³¹ clips to reach.

    An edit of the core that no longer has that register is left as it is.
    """
    if len(_CLIPS.findall(verilog)) != 1 or len(_NEXT_CLIPS.findall(verilog)) != 1:
        return verilog
    verilog = _CLIPS.sub(r"\g<0> wire [31:0] clip_flips;", verilog)
    return _NEXT_CLIPS.sub(r"clips <= (\1) ^ clip_flips;", verilog)


def connected(verilog: str) -> str:
    return _WIRE.sub(r"\g<0> = gliaflow_harness.\1", with_clip_flips(verilog))


def can_set_clips(verilog: str) -> bool:
    return "gliaflow_harness.clip_flips" in connected(verilog)
