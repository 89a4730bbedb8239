"""Value change dumps, through pyvcd."""

import re
from array import array
from collections.abc import Collection, Iterator
from typing import TextIO, cast

import numpy as np
from vcd.reader import Token, TokenKind, VCDParseError, tokenize

from ...errors import InputError
from .waveform import UNDEFINED, Probe, Steps, Wave, Waveform

_START = re.compile(r"(?m)^\s{0,80}\$(?:date|version|timescale|comment|scope|var)\s")
# pyvcd takes neither Verilator's names that begin with $, nor sigrok's first line.
_NOT_STANDARD = re.compile(rb"\$var \S+ +\d+ \S+ \$\S* .*|(?<=\$scope module )\$|\AMETA .*")
_CHUNK = 1 << 16
_MOST_ILA_SAMPLES = 1 << 24


def is_vcd(start: str) -> bool:
    return bool(_START.search(start))


class Vcd(Waveform):
    kind, place = "VCD", "time"

    def __init__(self, text: TextIO) -> None:
        self._text, self._pending, self._unwanted = text, b"", _NOT_STANDARD
        self._tokens, self._span = self._tokenize(), (0, 0)
        self.probes, scopes = [], list[str]()
        for token in self._tokens:
            if token.kind is TokenKind.ENDDEFINITIONS:
                return
            if token.kind is TokenKind.SCOPE:
                scopes.append(token.scope.ident)
            elif token.kind is TokenKind.UPSCOPE:
                del scopes[-1:]
            elif token.kind is TokenKind.VAR:
                var = token.var
                index = f"[{var.bit_index}]" if isinstance(var.bit_index, int) else ""
                name = ".".join([*scopes, var.reference]) + index
                self.probes.append(Probe(name, var.size, var.id_code))
        raise InputError("the VCD ends before its $enddefinitions")

    def readinto(self, buffer: bytearray) -> int:
        """For pyvcd, which takes a megabyte a second, and so is spared the other signals."""
        while not self._pending and (text := self._text.read(_CHUNK) + self._text.readline(_CHUNK)):
            self._pending = self._unwanted.sub(b"", text.encode("ascii", "replace"))
        size = min(len(buffer), len(self._pending))
        buffer[:size], self._pending = self._pending[:size], self._pending[size:]
        return size

    def _tokenize(self) -> Iterator[Token]:
        try:
            yield from tokenize(self, _CHUNK)  # type: ignore[arg-type]
        except (VCDParseError, ValueError) as error:
            cause = re.sub(r"^\d+:\d+: ", "", str(error))[:100]  # its lines are not the file's
            raise InputError(f"the VCD is damaged after time {self._span[1]}: {cause}") from error

    def read(self, probes: Collection[Probe]) -> dict[Probe, Wave]:
        changes = {probe.key: (array("q"), array("q")) for probe in probes}
        wanted = "|".join(map(re.escape, changes)).encode()
        self._unwanted = re.compile(rb"\n(?:[01xz]|[br]\S+ )(?!(?:%b)\n)\S+(?=\n)" % wanted)
        first, now = None, 0
        for token in self._tokens:
            if token.kind is TokenKind.CHANGE_TIME:
                if not now <= token.time_change < 1 << 62:
                    raise InputError(f"the VCD's time goes from {now} to {token.time_change}")
                now = token.time_change
                self._span = (first := now if first is None else first), now
            elif token.kind in (TokenKind.CHANGE_SCALAR, TokenKind.CHANGE_VECTOR):
                key, value = cast(tuple[str, int | str], token.data)
                if key in changes:
                    steps, levels = changes[key]
                    if steps and steps[-1] == now:  # a glitch within one step of time
                        del steps[-1], levels[-1]
                    steps.append(now)
                    is_number = isinstance(value, int) or value in ("0", "1")
                    levels.append(int(value) & 0xFFFFFFFF if is_number else UNDEFINED)
        return {probe: Wave(*map(np.array, changes[probe.key])) for probe in probes}

    def cycles(self) -> Steps | None:
        """Vivado's ILA writes no clock: each unit of time is a sample, and the last is written."""
        first, last = self._span
        is_ila = any(probe.name.endswith("._TRIGGER") for probe in self.probes)
        return np.arange(first, last + 1) if is_ila and last - first < _MOST_ILA_SAMPLES else None
