"""From a waveform to the words that moved on its stream, or on its serial line."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...wording import either
from ..log import Judge, Log, Units
from ..numerals import UNKNOWN, as_word
from .serial import serial_bytes
from .streams import Stream, find_stream, named, width_of
from .waveform import Probe, Steps, Wave, Waveform

ROLES = "data", "valid", "ready", "clock", "serial"

_MOST_PINS = 32  # that are each tried as a serial line
_TX = re.compile(r"(?i)(?<![a-z])txd?(?:_o|_out|_pin)?$")


def read_waveform(waveform: Waveform, judge: Judge, signals: Mapping[str, str]) -> Log:
    for role, name in signals.items():
        if role not in ROLES or not name:
            raise InputError(f"--signal takes ROLE=NAME, where the role is {either(ROLES)}")
    bits = {probe.name: (probe,) for probe in waveform.probes if probe.width == 1}
    if "serial" in signals:
        lines = [*named("serial", signals["serial"], bits)[1]]
        return _serial(waveform, waveform.read(lines), judge) or _no_stream(waveform)

    stream = find_stream(waveform.probes, signals)
    if stream and stream.is_sure:
        return _transfers(waveform, stream, waveform.read(_probes(stream)), judge)

    # An analyser's channels may have no names but their numbers, and most may be unused.
    lines = [probe for (probe,) in bits.values() if _TX.search(probe.name)]
    lines = lines or [probe for (probe,) in bits.values() if len(bits) <= _MOST_PINS]
    waves = waveform.read(lines + (_probes(stream) if stream else []))
    if log := _serial(waveform, {line: waves[line] for line in lines}, judge):
        return log
    if stream and (stream.valid or len(_probes(stream)) == len(waveform.probes)):
        log = _transfers(waveform, stream, waves, judge)
        if _is_answer(log, judge):
            return log
    return _no_stream(waveform)


def _no_stream(waveform: Waveform) -> Log:
    names = [probe.name for probe in waveform.probes]
    shown = ", ".join(names if len(names) <= 24 else [*names[:24], "..."])
    raise InputError(
        "it shows no stream of answers, with its data and valid, and no serial line that carries "
        f"them. Name its signals with --signal ROLE=NAME, for {either(ROLES)}. It has: {shown}"
    )


def _probes(stream: Stream) -> list[Probe]:
    return [*stream.data, *filter(None, [stream.valid, stream.ready, stream.clock])]


def _is_answer(log: Log, judge: Judge) -> bool:
    """Whether signals that are not named as a stream hold the answers, be they right or wrong."""
    return judge(log).merit > 0 or len(log.units) == len(judge.expected) * log.units_a_word


def _serial(waveform: Waveform, waves: Mapping[Probe, Wave], judge: Judge) -> Log | None:
    logs = [
        judge.as_bytes(found[0], f"{waveform.kind}, UART on {probe.name}", found[1], waveform.place)
        for probe, wave in waves.items()
        if (found := serial_bytes(waveform, wave))
    ]
    return max((log for log in logs if _is_answer(log, judge)), key=judge, default=None)


def _transfers(
    waveform: Waveform, stream: Stream, waves: Mapping[Probe, Wave], judge: Judge
) -> Log:
    """A flip-flop sees what its inputs were just before the clock rose."""
    edges = waves[stream.clock].edges(1) if stream.clock else np.empty(0, np.int64)
    cycles = edges - 1 if len(edges) else waveform.cycles()
    if cycles is None:
        raise InputError(f"no clock ticks beside {stream.name}: name it with --signal clock=NAME")
    for gate in filter(None, [stream.valid, stream.ready]):
        cycles = cycles[waves[gate].at(cycles) == 1]

    levels = [waves[probe].at(cycles) for probe in stream.data]
    values = sum((level << bit for bit, level in enumerate(levels)), np.zeros(len(cycles), int))
    units = _words(values, np.min(levels, axis=0) >= 0)
    places = cycles + (len(edges) > 0)
    form = f"{waveform.kind}, {stream.name}"
    log = Log(units, form, places, place=waveform.place)
    if width_of(stream.data) == 8:
        log = judge.as_bytes(units, form, places, waveform.place)

    unclocked = not len(edges) and waveform.place == "line"
    lacking = {"clock": unclocked, "valid": not stream.valid, "ready": not stream.ready}
    if lacks := [role for role, is_so in lacking.items() if is_so]:
        _refuse_repeats(log, judge, lacks, unclocked and waveform.holds_changes_only)
    return log


def _words(values: Steps, defined: NDArray[np.bool_]) -> Units:
    distinct, index = np.unique(values, return_inverse=True)
    words = np.array([(as_word(value) or (UNKNOWN,))[0] for value in distinct.tolist()], np.int32)
    return np.where(defined, words[index], UNKNOWN).astype(np.int32)


def _refuse_repeats(log: Log, judge: Judge, lacks: list[str], changes_only: bool) -> None:
    """Without those signals, a word that is held cannot be told from one that is sent again."""
    same, expected = log.agreeing(judge.expected), log.as_units(judge.expected)
    repeats = [units[same - 1 : same + 1] for units in (log.units, expected)[: 1 + changes_only]]
    held = any(len(pair) == 2 and pair[0] == pair[1] for pair in repeats)
    if held or (changes_only and not same and len(log.units) != len(expected)):
        raise InputError(
            f"it has no {either(lacks)} signal, so it does not show in which cycles a word moved: "
            f"capture that too, or name it with --signal {lacks[0]}=NAME"
        )
