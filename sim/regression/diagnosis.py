"""From a mismatch to its place in the core: cycle, instruction, lane and RAM address."""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace

from gliaflow.errors import GliaflowError

from ...boards.directed.memories import ECHO_WIDTH
from ...golden_model.backend import State
from ...golden_model.layout import WeightLayout
from ...golden_model.lockstep import Lockstep, Mismatch, Replay
from ...golden_model.program import Entry, Kind, Op, Program
from ...hdl.config import CoreConfig
from ...hdl.core import QUEUE_DEPTH
from ...hdl.lanes import ORDER_LEAD
from .batch import Place
from .cases import Case
from .drivers import CoreFault
from .harness import HarnessDriver
from .stimulus import Stalls


def diagnose(driver: HarnessDriver, case: Case, seen: Mismatch, replay: bool) -> tuple[str, Place]:
    """The message and the place of a mismatch in the driver's last reply.

    With `replay`, the cycle in which the wrong word is made is sought too, which is slow.
    """
    config, word = driver.identify(), _word_of_reply(case, driver.identify(), seen)
    cycle = driver.cycle_of(word)
    if case.theme == "output queue" and seen.place == "output":
        # Every read-back would pass through the suspect too, so a search could only mislead.
        address = driver.number_of(word) % (QUEUE_DEPTH - 1)  # its last word is a register
        return seen.evidence, Place(cycle, seen.instruction, None, "output queue", address)

    search = Lockstep(driver)
    with suppress(CoreFault, GliaflowError):  # a core that is wrong may well hang in the search
        case.stimulus.play(search)
    found = (
        search.first if search.first and (search.replay or search.first.sample is None) else seen
    )
    place = replace(_place(case, config, found), cycle=cycle)
    if replay and search.replay:
        with suppress(CoreFault):
            place = replace(place, replay_cycle=_cycle_of_store(driver, search.replay, found))
    return str(found), place


def _operation(program: Program, found: Mismatch) -> tuple[Entry, Op]:
    assert found.instruction is not None
    return [(entry, op) for entry in program.entries for op in entry.ops][found.instruction]


def _matrix(program: Program, found: Mismatch) -> int:
    return [matrix.name for matrix in program.matrices].index(str(found.layer))


def _weight(program: Program, config: CoreConfig, found: Mismatch) -> tuple[int, int]:
    """Its lane, and its address there."""
    (row, column), index = found.element, _matrix(program, found)
    group, lane = divmod(row, config.lanes)
    base = WeightLayout(program.matrices, config.lanes).bases[index]
    return lane, base + group * program.matrices[index].shape[1] + column


def _word_of_reply(case: Case, config: CoreConfig, seen: Mismatch) -> int:
    program = case.stimulus.program
    if seen.place == "output":
        assert seen.sample is not None and seen.instruction is not None
        sample = seen.sample
        for run in case.stimulus.runs:
            if sample < len(run.inputs[0]):
                break
            sample -= len(run.inputs[0])
        entry = program.entry(run.entry)
        first = sum(len(each.ops) for each in program.entries[: program.entries.index(entry)])
        before = replace(entry, ops=entry.ops[: seen.instruction - first])
        return sample * entry.sent + before.sent + seen.element[0]
    if seen.place == "weights":
        lane, address = _weight(program, config, seen)
        return address * config.lanes + lane
    weights = config.depth(*program.matrices) * config.lanes
    if seen.place == "vector memory":
        return weights + seen.element[0]
    high_half = (seen.expected ^ seen.actual) & 0xFFFF == 0
    return weights + program.memory + 2 * (seen.place == "clip count") + high_half


def _place(case: Case, config: CoreConfig, found: Mismatch) -> Place:
    program, place = case.stimulus.program, Place(instruction=found.instruction)
    if found.place == "weights":
        lane, address = _weight(program, config, found)
        if case.theme == "glia memory":  # there, a weight has the address of its row's glia
            return replace(place, lane=lane, memory="glia memory", address=address)
        return replace(place, lane=lane, memory="weight memory", address=address)
    if found.place == "vector memory":
        return replace(place, memory="vector memory", address=found.element[0])
    if found.place != "output":
        return place
    (element,), (_, op), sample = found.element, _operation(program, found), found.sample or 0
    if case.theme == "sigmoid table":
        return replace(place, memory="sigmoid table", address=sample * ECHO_WIDTH + element)
    if case.theme == "input memory":  # loading, and then every third sample, turn the ring
        address = ((1 + sample // 3) * op.out.size + element) % config.input_words
        return replace(place, memory="input ring", address=address)
    return replace(place, lane=element % config.lanes if op.kind == Kind.FORWARD else None)


def _cycle_of_store(driver: HarnessDriver, replay: Replay, found: Mismatch) -> int | None:
    """A reset stops the core and keeps its memories. So halving finds the first cycle after which
    the wrong word is there, through the ports alone. If none is stored, it is the replay's last."""
    program, run = replay.program, replay.run

    def is_wrong(state: State) -> bool:
        if found.place == "weights":
            return bool(state.weights[_matrix(program, found)][found.element] == found.actual)
        if found.place not in ("output", "vector memory"):
            return False
        start = _operation(program, found)[1].out.at if found.place == "output" else 0
        return bool(state.memory[start + found.element[0]] == found.actual)

    def prepare() -> int:
        driver.load(program, replay.state)
        driver.run(run.entry, [x[:0] for x in run.inputs], run.rate)  # only sets Δt
        driver.flush()
        return driver.clock()

    def whole() -> range:
        began = prepare()
        driver.run(run.entry, run.inputs, run.rate)
        driver.flush()
        return range(began, driver.clock())

    def is_wrong_after(cycles: int) -> bool:
        prepare()
        driver.interrupt(run.entry, run.inputs, cycles)
        return is_wrong(driver.state())

    driver.stall(Stalls())
    length = len(whole())
    if not is_wrong(driver.state()) or is_wrong(replay.state):
        return whole().stop
    cut = bisect_left(range(length), True, lo=1, key=is_wrong_after)
    # A burst starts a cycle after the last, and a reset a cycle after its cut. A lane's write
    # that is already ordered still happens.
    return whole().start + cut + 2 + ORDER_LEAD * (found.place == "weights")
