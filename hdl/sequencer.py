"""Fetches instructions and turns each into tokens."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..golden_model.formats import BITS, FRACTION
from ..golden_model.program import MAX_INPUTS, Function, Kind
from .arithmetic import delay, ram
from .config import CoreConfig
from .isa import INSTRUCTION_WORDS, Instruction
from .pipeline import ELEMENT_STORED, READING, Role, SumStages, token_layout
from .receiver import sample_layout


class Sequencer(wiring.Component):
    """Issues one token a cycle, or an update's every other cycle if the weights have one port.

        multiply-add   for each element: b and c where they vary, then a
        forward        for each row group: the bias, each stored column, then drain each row
        backward       load g for each row; then for each column: each row group
        update         load g for each row; then for each row group: the bias, each stored column

    Ten cycles lie between two operations, or as many as the first one's results need.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config, self._sum_stored = config, SumStages.of(config).stored
        super().__init__(
            {
                "sample": In(stream.Signature(sample_layout(config))),  # the next to run
                "code_address": In(range(config.instructions * INSTRUCTION_WORDS)),  # of a word
                "code": In(BITS),  # that word of an instruction
                "write_code": In(1),  # store it
                "room": In(1),  # the output queue has room for a pipeline full of results
                "token": Out(token_layout(config)),  # at ISSUED
                "instruction": Out(Instruction),  # the one in work
                "marks": Out(sample_layout(config)["marks"].shape),  # of its inputs in the ring
                "new_results": Out(1),  # an operation that has results starts
                "busy": Out(1),  # a sample is in work
                "quiet": Out(1),  # nothing is left in the pipeline
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, config, op = Module(), self.config, self.instruction
        flags = op.flags
        pc, fetching = self._fetch(m)
        is_ = {kind: flags.kind == kind for kind in Kind}

        lane_bits = exact_log2(config.lanes)
        row = Signal(range(max(config.memory, config.max_rows)))
        last_row = op.last_row[: len(row)]
        group = Signal(len(row) - lane_bits)
        address = Signal.like(self.token.address)
        column = Signal(range(config.max_columns + 1))
        columns = op.columns[: len(column)]
        left = Signal.like(column)  # columns still to issue
        first = Signal()  # of the row groups
        no_columns = Signal()
        stored = self._stored_columns(m)[: len(column)]
        on_last_row, on_last_group = row == last_row, group == last_row[lane_bits:]

        # Counts down to when the next operation's first read will find the last result.
        settling = Signal(range(self._sum_stored))
        with m.If(settling != 0):
            m.d.sync += settling.eq(settling - 1)
        go = Signal()
        m.d.sync += go.eq(self.room | ~flags.send)

        token = Signal(token_layout(config))
        m.d.sync += self.token.eq(token)
        m.d.comb += [
            token.address.eq(address),
            token.group.eq(group),
            token.lane.eq(Mux(on_last_group, last_row, config.lanes - 1)),
        ]

        def operand(name: str, index: Any) -> None:
            word, constant = getattr(op, name), getattr(flags, f"constant_{name}")
            m.d.comb += [token.word.eq(word), token.constant.eq(constant), token.index.eq(index)]

        def varies(name: str) -> Any:
            return ~getattr(flags, f"constant_{name}") & ~getattr(op, name).scalar

        def next_group() -> None:
            m.d.sync += [group.eq(group + 1), address.eq(address + columns + 1), first.eq(0)]

        def first_group() -> None:
            m.d.sync += [group.eq(0), address.eq(op.base), first.eq(1)]

        def finish(stage: int | None = None) -> None:
            if stage is not None:
                m.d.comb += token.last.eq(1)
                m.d.sync += settling.eq(stage - READING)
            with m.If(flags.end):
                m.next = "IDLE"
            with m.Else():
                m.next = "FETCH"

        def issue_column(last: Any) -> None:
            m.d.comb += [token.scale.eq(1), token.counted.eq(first)]
            with m.If(is_[Kind.UPDATE]):
                m.d.comb += [token.role.eq(Role.UPDATE), token.dither.eq(1)]
                m.d.comb += [token.alone.eq(flags.diagonal), token.first.eq(flags.overwrite)]
                m.d.sync += go.eq(not config.single_port)
                with m.If(last):
                    next_group()
                    m.next = "BIAS"
                    with m.If(on_last_group):
                        finish()
            with m.Else():
                m.d.comb += token.role.eq(Role.FORWARD)
                with m.If(last):
                    next_group()
                    m.next = "DRAIN"

        def issue_row(role: Role) -> None:
            m.d.comb += [token.role.eq(role), token.alone.eq(1), token.lane.eq(row)]
            m.d.comb += token.group.eq(row[lane_bits:])
            m.d.sync += row.eq(row + 1)

        with m.FSM() as fsm:
            with m.State("IDLE"):
                m.d.comb += self.sample.ready.eq(1)
                with m.If(self.sample.valid):
                    m.d.sync += self.marks.eq(self.sample.payload.marks)
                    m.d.sync += pc.eq(self.sample.payload.instruction * INSTRUCTION_WORDS)
                    m.next = "FETCH"
            with m.State("FETCH"):
                m.d.comb += fetching.eq(1)
                with m.If(pc[: exact_log2(INSTRUCTION_WORDS)].all()):
                    m.next = "FETCHED"
            with m.State("FETCHED"):
                m.next = "START"
            with m.State("START"):
                operand("b", row)
                first_group()
                m.d.sync += no_columns.eq(Mux(flags.sparse_c, stored == 0, columns == 0))
                with m.If(flags.eager | (settling == 0)):
                    m.d.comb += [token.hold_b.eq(1), token.step.eq(is_[Kind.UPDATE])]
                    m.d.comb += self.new_results.eq(~is_[Kind.UPDATE])
                    with m.If(is_[Kind.MULTIPLY_ADD]):
                        m.next = "C"
                    with m.Elif(is_[Kind.FORWARD]):
                        m.next = "BIAS"
                    with m.Else():
                        m.next = "GLIA"

            for name, following in ("b", "C"), ("c", "A"):
                with m.State(name.upper()):
                    operand(name, row)
                    m.d.comb += getattr(token, f"hold_{name}").eq(1)
                    m.next = following
                    with m.If(~varies("c")):
                        m.next = "A"
            with m.State("A"):
                operand("a", row)
                m.d.comb += [token.scale.eq(1), token.slope.eq(flags.slope)]
                with m.If(go):
                    m.d.comb += [token.role.eq(Role.ELEMENT), token.dither.eq(flags.dither)]
                    m.d.comb += token.step.eq(flags.dither)
                    m.d.comb += token.counted.eq(flags.function == Function.IDENTITY)
                    m.d.sync += row.eq(row + 1)
                    with m.If(on_last_row):
                        finish(ELEMENT_STORED)
                    with m.Elif(varies("b")):
                        m.next = "B"
                    with m.Elif(varies("c")):
                        m.next = "C"

            with m.State("GLIA"):
                with m.If(is_[Kind.UPDATE]):
                    operand("a", row)
                    m.d.comb += token.slope.eq(flags.slope)
                with m.Else():
                    operand("c", row)
                    m.d.comb += [token.scale.eq(1), token.counted.eq(1)]
                issue_row(Role.GLIA)
                with m.If(on_last_row):
                    m.next = "LOADED"
            with m.State("LOADED"):  # one cycle, for the last g to reach its lane's memory
                m.d.sync += [column.eq(0), left.eq(columns)]
                with m.If(is_[Kind.UPDATE]):
                    m.next = "BIAS"
                with m.Else():
                    m.next = "SWEEP"

            with m.State("BIAS"):
                m.d.comb += [token.word.eq(flags.bias << FRACTION), token.constant.eq(1)]
                m.d.comb += [token.index.eq(columns), token.first.eq(1)]
                m.d.sync += [column.eq(0), left.eq(Mux(flags.sparse_c, stored, columns))]
                with m.If(go):
                    m.next = "COLUMNS"
                    issue_column(no_columns)
            with m.State("COLUMNS"):
                operand("c", column)
                m.d.comb += token.sparse.eq(flags.sparse_c)
                with m.If(go):
                    m.d.sync += [column.eq(column + 1), left.eq(left - 1)]
                    issue_column(left == 1)

            with m.State("DRAIN"):
                operand("a", row)
                m.d.comb += [token.slope.eq(flags.slope), token.first.eq(1)]
                with m.If(go):
                    issue_row(Role.DRAIN)
                    m.d.comb += token.completes.eq(1)
                    with m.If(on_last_row):
                        finish(self._sum_stored)
                    with m.Elif(row[:lane_bits].all()):
                        m.next = "BIAS"
            with m.State("SWEEP"):
                operand("a", column)
                m.d.comb += [token.slope.eq(flags.slope), token.first.eq(first)]
                with m.If(go):
                    m.d.comb += [token.role.eq(Role.BACKWARD), token.completes.eq(on_last_group)]
                    next_group()
                    with m.If(on_last_group):
                        first_group()
                        m.d.sync += [column.eq(column + 1), left.eq(left - 1)]
                        with m.If(left == 1):
                            finish(self._sum_stored)

        with m.If(fetching):
            m.d.sync += row.eq(0)
        m.d.comb += self.busy.eq(~fsm.ongoing("IDLE"))
        self._wait_for_quiet(m)
        return m

    def _fetch(self, m: Module) -> tuple[Signal, Signal]:
        """While `fetching`, step `pc` and load its words into the instruction."""
        m.submodules.code = code = ram(BITS, self.config.instructions * INSTRUCTION_WORDS)
        write, read = code.write_port(), code.read_port()
        pc = Signal.like(read.addr, name="pc")
        fetching = Signal()
        m.d.comb += [write.addr.eq(self.code_address), write.data.eq(self.code)]
        m.d.comb += [write.en.eq(self.write_code), read.addr.eq(pc)]
        with m.If(fetching):
            m.d.sync += pc.eq(pc + 1)
        arriving = Cat(fetching & (pc[:3] == number) for number in range(INSTRUCTION_WORDS))
        words = Signal(len(self.instruction.as_value()), reset_less=True)
        for number, arrived in enumerate(delay(m, arriving, "arriving")):
            with m.If(arrived):
                m.d.sync += words.word_select(number, BITS).eq(read.data)
        m.d.comb += self.instruction.eq(words)
        return pc, fetching

    def _stored_columns(self, m: Module) -> Signal:
        """How many words the ring holds of the input that c names."""
        start, stop = (
            Signal.like(self.marks[0], name="start"),
            Signal.like(self.marks[0], name="stop"),
        )
        for number in range(MAX_INPUTS):
            with m.If(self.instruction.c.space == number):
                m.d.sync += [start.eq(self.marks[number]), stop.eq(self.marks[number + 1])]
        return delay(m, (stop - start)[: len(start)], "stored")

    def _wait_for_quiet(self, m: Module) -> None:
        longest = self._sum_stored + 1
        leaving = Signal(range(longest + 1))
        with m.If(self.busy):
            m.d.sync += leaving.eq(longest)
        with m.Elif(leaving != 0):
            m.d.sync += leaving.eq(leaving - 1)
        m.d.sync += self.quiet.eq(~self.busy & (leaving == 0))
