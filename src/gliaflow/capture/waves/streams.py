"""Finding the output stream among a waveform's signals, by their names.

Values play no part in it: a bench's own copy of the expected words would be the best match.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import InputError
from ...wording import suggest
from .waveform import Probe

Bus = tuple[Probe, ...]  # one vector, or its pins from the lowest bit up

CLOCK = re.compile(r"(?i)(?:clk|clock)(?![a-z]|_en)")
_ROLES = {
    "valid": re.compile("(?i)valid|vld"),
    "ready": re.compile("(?i)ready|rdy"),
    "clock": CLOCK,
}
_WIDTHS = 8, 16, 32
_DATA = re.compile(r"(?i)data|payload")
_PIN = re.compile(r"(.*?)[ _\[<(]?(\d{1,4})[\]>)]?")
_INPUT = re.compile(r"(?i)^(?:s|s\d+|i|in|input)_|s_axis")
_OUTPUT = re.compile(r"(?i)^(?:m|m\d+|o)_|out")


@dataclass(frozen=True)
class Stream:
    name: str
    data: Bus
    valid: Probe | None
    ready: Probe | None
    clock: Probe | None
    is_sure: bool  # no other stream can be meant


def _parts(name: str) -> list[str]:
    return re.split(r"[./]", name)


def _leaf(name: str) -> str:
    return _parts(name)[-1]


def has_role(probe: Probe) -> bool:
    return any(pattern.search(_leaf(probe.name)) for pattern in _ROLES.values())


def buses(probes: Iterable[Probe]) -> dict[str, Bus]:
    """The vectors, and the pins that are numbered alike, as D0, D1 or tdata[0], tdata[1] are."""
    found: dict[str, Bus] = {}
    numbered = defaultdict[str, dict[int, Probe]](dict)
    for probe in probes:
        if probe.width > 1:
            found[probe.name] = (probe,)
        elif pin := _PIN.fullmatch(probe.name):
            numbered[pin[1]][int(pin[2])] = probe
    return {name: tuple(pins[n] for n in sorted(pins)) for name, pins in numbered.items()} | found


def width_of(bus: Bus) -> int:
    return sum(probe.width for probe in bus)


def named(role: str, name: str, known: Mapping[str, Bus]) -> tuple[str, Bus]:
    """What the user means by a name, which may leave out the outer scopes."""
    tail = _parts(name.casefold())
    found = [full for full in known if _parts(full.casefold())[-len(tail) :] == tail]
    if not found:
        raise InputError(f"it has no {role} signal {name!r}; {suggest(name, map(_leaf, known))}")
    best = _best(role, found, known, lambda full: -len(_parts(full)))
    return best, known[best]


def _best(
    role: str, names: Sequence[str], known: Mapping[str, Bus], rank: Callable[[str], Any]
) -> str:
    top = max(map(rank, names))
    best = [name for name in names if rank(name) == top]
    if len({tuple(probe.key for probe in known[name]) for name in best}) > 1:
        raise InputError(
            f"its {role} signal may be any of {', '.join(best[:8])}: "
            f"choose one, as in --signal {role}={best[0]}"
        )
    return best[0]


def find_stream(probes: Sequence[Probe], signals: Mapping[str, str]) -> Stream | None:
    """None if no bus can be its data."""
    bits: dict[str, Bus] = {probe.name: (probe,) for probe in probes if probe.width == 1}
    given = {role: named(role, signals[role], bits)[1][0] for role in _ROLES if role in signals}
    known = buses(probe for probe in probes if probe not in given.values())
    fitting = [n for n in known if width_of(known[n]) in _WIDTHS and not _INPUT.search(_leaf(n))]
    if "data" in signals:
        name = named("data", signals["data"], known)[0]
    elif likely := [n for n in fitting if len(fitting) == 1 or _DATA.search(_leaf(n))]:
        name = _best("data", likely, known, _likelihood)
    else:
        return None
    if (width := width_of(known[name])) not in _WIDTHS:
        raise InputError(f"{name} has {width} bits, and a stream's data has 16, or 8")
    valid, ready, clock = (given.get(role) or _partner(role, name, bits) for role in _ROLES)
    is_sure = "data" in signals or bool(valid and (len(fitting) == 1 or _likelihood(name)[0]))
    return Stream(name, known[name], valid, ready, clock, is_sure)


def _likelihood(name: str) -> tuple[int, ...]:
    """The core's own port is the likeliest, as near to the design's pins as it is found."""
    leaf = _leaf(name)
    return "m_axis" in leaf.lower(), -len(_parts(name)), bool(_OUTPUT.search(leaf))


def _partner(role: str, data: str, bits: Mapping[str, Bus]) -> Probe | None:
    """The signal of this role that is nearest to the data, and then most like it in name."""
    ours = _parts(data)

    def nearness(name: str) -> tuple[int, ...]:
        theirs = _parts(name)
        shared = _common(ours[:-1], theirs[:-1])
        alike = _common(ours[-1].lower(), theirs[-1].lower())
        return shared, -len(theirs), alike * (alike > 1), -len(theirs[-1])

    leaves = {name: _leaf(name) for name in bits}
    found = [name for name, leaf in leaves.items() if _ROLES[role].search(leaf)]
    found = [name for name in found if role == "clock" or not _INPUT.search(leaves[name])]
    return bits[_best(role, found, bits, nearness)][0] if found else None


def _common(ours: Sequence[str], theirs: Sequence[str]) -> int:
    pairs = enumerate(zip(ours, theirs, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(ours), len(theirs)))
