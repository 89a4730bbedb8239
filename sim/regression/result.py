"""A regression's result, as text, JSON, JUnit XML and lcov."""

import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.sax.saxutils import XMLGenerator
from xml.sax.xmlreader import AttributesImpl

from gliaflow.outputs import write_atomically

from .batch import Outcome
from .reach import MEMORY_BINS

_LISTED = 20  # failures in the JSON; the XML has them all


@dataclass
class Regression:
    seed: int
    simulator: str
    outcomes: list[Outcome]  # of the cases that were asked for
    directed: list[Outcome]  # of those that came before them
    cores: int  # how many must have had every memory checked; none in the repeat of one case
    hits: dict[str, int]
    # For each Verilog file, how often each (line, branch) ran. Icarus counts none.
    points: dict[Path, Counter[tuple[int, str]]]
    repeat: dict[int, str] = field(default_factory=dict)  # a command for each failed case
    waveform: Path | None = None  # of the first failure
    view: Path | None = None
    junit: Path | None = None

    @property
    def cases(self) -> int:
        return len(self.outcomes)

    @property
    def all_outcomes(self) -> list[Outcome]:
        return self.directed + self.outcomes

    @property
    def missed_memories(self) -> list[str]:
        bins = self.bins()
        return [name.removeprefix("memory: ") for name in MEMORY_BINS if bins[name] < self.cores]

    @cached_property
    def failed(self) -> list[Outcome]:
        return [outcome for outcome in self.all_outcomes if outcome.kind]

    @property
    def failures(self) -> int:
        """The failed cases. If there are none, each memory that was not wholly checked."""
        return len(self.failed or self.missed_memories)

    @property
    def first_failure(self) -> str | None:
        if self.failed:
            return self._describe(self.failed[0])
        missed = ", ".join(self.missed_memories)
        return f"The cases did not reach all of these memories: {missed}" if missed else None

    def bins(self) -> dict[str, int]:
        """How many passing cases hit each bin."""
        return self.hits

    def lines(self) -> tuple[int, int]:
        """Verilator's line coverage points: how many ran, and how many there are."""
        counts = [count for points in self.points.values() for count in points.values()]
        return sum(map(bool, counts)), len(counts)

    def as_json(self) -> dict[str, Any]:
        bins, (ran, points) = self.bins(), self.lines()
        missed = [name for name, count in bins.items() if not count]
        return {
            "cases": self.cases,
            "directed": len(self.directed),
            "failures": self.failures,
            "missed_memories": self.missed_memories,
            "seed": self.seed,
            "simulator": self.simulator,
            "cycles": sum(outcome.cycles for outcome in self.all_outcomes),
            "failed": [
                {"case": o.number, "theme": o.theme, "kind": o.kind, "message": o.message}
                | asdict(o.place)
                | {"repeat": self.repeat.get(o.number)}
                for o in self.failed[:_LISTED]
            ],
            "waveform": self.waveform and str(self.waveform),
            "view": self.view and str(self.view),
            "junit": self.junit and str(self.junit),
            "line_coverage": {"hit": ran, "total": points} if points else None,
            "functional_coverage": {
                "hit": len(bins) - len(missed),
                "total": len(bins),
                "missed": missed,
                "bins": bins,
            },
        }

    def summary(self) -> str:
        bins, (ran, points) = self.bins(), self.lines()
        missed = [name for name, count in bins.items() if not count]
        cases = f"{self.cases} cases"
        if self.directed:
            cases = f"{len(self.directed)} directed cases and {cases}"
        broken = dict.fromkeys(o.theme for o in self.directed if o.kind and o.theme)
        lines = [
            f"{cases} under {self.simulator}, seed {self.seed}: {len(self.failed)} failed",
            f"Directed cases that failed: {'; '.join(broken)}" if broken else None,
            None if self.cores else "This repeats one case, and leaves out the directed cases",
            f"Functional coverage: {len(bins) - len(missed)} of {len(bins)} bins",
            f"Bins missed: {'; '.join(missed)}" if missed and self.cores else None,
            f"Line coverage: {ran} of {points} points ({ran / points:.1%})" if points else None,
            f"JUnit XML: {self.junit}" if self.junit else None,
            self.first_failure,
        ]
        return "\n".join(filter(None, lines))

    def write(self, out: Path) -> None:
        self.junit = out / "junit.xml"
        write_atomically(self.junit, self._junit())

        records = []
        for source, points in self.points.items():
            least: dict[int, int] = {}  # a line counts as often as its rarest branch
            for (line, _), count in sorted(points.items()):
                least[line] = min(count, least.get(line, count))
            records += [f"SF:{source.absolute()}", *(f"DA:{n},{c}" for n, c in least.items())]
            records.append("end_of_record\n")
        write_atomically(out / "coverage.info", "\n".join(records).encode())

    def _junit(self) -> bytes:
        """Written case by case: a soak's whole tree would be several times its size."""
        missed = [] if self.failed else self.missed_memories
        tests, text = len(self.all_outcomes) + len(missed), BytesIO()
        xml = XMLGenerator(text, "utf-8", short_empty_elements=True)

        @contextmanager
        def element(tag: str, /, **attributes: object) -> Iterator[None]:
            xml.startElement(tag, AttributesImpl({k: str(v) for k, v in attributes.items()}))
            yield
            xml.endElement(tag)
            xml.ignorableWhitespace("\n")

        xml.startDocument()
        counts = {"errors": 0, "tests": tests, "failures": self.failures}
        with element("testsuites"), element("testsuite", name="gliaflow regress", **counts):
            for outcome in self.all_outcomes:
                group = f"{self.simulator}.{outcome.theme or 'start'}"
                with element("testcase", classname=group, name=f"case {outcome.number}"):
                    if outcome.kind:
                        with element("failure", type=outcome.kind, message=outcome.message):
                            xml.characters(self._describe(outcome))
            for memory in missed:
                with (
                    element("testcase", classname="coverage", name=memory),
                    element("failure", type="coverage", message="a part of it was not reached"),
                ):
                    xml.characters(self.first_failure or "")
        return text.getvalue()

    def _describe(self, outcome: Outcome) -> str:
        theme = f" ({outcome.theme})" if outcome.theme else ""
        lines = [f"Case {outcome.number}{theme}, {outcome.kind}: {outcome.message}"]
        if where := str(outcome.place):
            lines.append(f"Where: {where}")
        if self.waveform and outcome is self.failed[0]:
            lines.append(f"Waveform: {self.waveform}")
            lines.append(f"View: {shlex.join(['gtkwave', str(self.waveform), str(self.view)])}")
        if outcome.number in self.repeat:
            lines.append(f"Repeat: {self.repeat[outcome.number]}")
        return "\n".join(lines)
