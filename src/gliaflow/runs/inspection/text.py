"""An inspection for people to read."""

from ...golden_model.listing import table
from ...golden_model.program import Entry, Program
from .facts import Facts


def as_text(program: Program, facts: Facts) -> str:
    board = facts["board"]
    verdict = facts["shortage"] or f"it fits {board}"
    parts = [
        f"{board}: {facts['lanes']} lanes at {facts['clock_mhz']:g} MHz\n{program.declarations()}",
        *map(_entry, program.entries, facts["entries"]),
        _memories(facts["memories"]),
        _exports(facts),
        f"{verdict[0].upper()}{verdict[1:]}.",
    ]
    return "\n\n".join(parts)


def _entry(entry: Entry, facts: Facts) -> str:
    def cycles(value: float) -> str:
        return f"{value:,.1f}" if facts["samples"] else f"{value:,.0f}"

    rows = [
        ("", "", "wait", "work", ""),
        ("", "taking the sample", cycles(facts["intake"]), "", ""),
        *(
            (op["number"], op["name"], cycles(op["wait"]), cycles(op["work"]), op["formula"])
            for op in facts["instructions"]
        ),
    ]
    total = f"{cycles(facts['cycles'])} cycles a sample, {facts['samples_per_s']:,.0f} a second"
    if facts["samples"]:
        total += (
            f": the mean of {facts['samples']:,} samples with {facts['zeros']:.0%} zeros. "
            f"With no zeros, {facts['cycles_without_zeros']:,}"
        )
    elif facts["skips_zeros"]:
        total += ", if no input is zero"
    return f"{entry.signature}\n{table(rows, '><>><')}\n  {total}."


def _memories(memories: list[Facts]) -> str:
    rows = [("", "used", "of", "", "")]
    for memory in memories:
        used, room = memory["used"], memory["available"]
        over = f"{used - room:,} too many" if used > room else ""
        rows.append((memory["name"], f"{used:,}", f"{room:,}", f"{used / room:.0%}", over))
    return f"Memories\n{table(rows, '<>>><')}"


def _exports(facts: Facts) -> str:
    if not facts["exports"]:
        return "No exported core with these lanes holds the network."
    rows = [("", "block RAMs", "single-port RAMs", "multipliers", "")]
    for export in facts["exports"]:
        blocks, room = export["block_rams"], facts["block_rams_available"]
        over = f"the FPGA has {room} block RAMs" if blocks > room else ""
        rows.append(
            (export["command"], blocks, export["single_port_rams"], export["multipliers"], over)
        )
    return f"Cells of this board's FPGA\n{table(rows, '<>>><')}"
