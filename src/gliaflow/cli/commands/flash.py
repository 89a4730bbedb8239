from pathlib import Path

import click

from ...errors import InputError
from ..options import board_option, json_option, show


@click.command()
@click.argument("bitstream", type=click.Path(path_type=Path), default="gliaflow-out")
@board_option
@click.option(
    "--to",
    "target",
    type=click.Choice(["ram", "flash"]),
    help="RAM lasts until the power goes. It is the default, except on the iCEBreaker.",
)
@json_option
def flash(bitstream: Path, board: str | None, target: str | None, as_json: bool) -> None:
    """Put a BITSTREAM, or the one in a build's folder, on a board with openFPGALoader."""
    from ...boards.catalogue import BOARDS, find_board
    from ...boards.families import FAMILIES
    from ...boards.flash import default_target, loader_command, run_loader

    chosen = find_board(board) if board else None
    if bitstream.is_dir():
        suffixes = [family.bitstream for family in FAMILIES]
        built = sorted(path for path in bitstream.iterdir() if path.suffix in suffixes)
        built = [path for path in built if path.stem in ([chosen.name] if chosen else BOARDS)]
        if len(built) > 1:
            names = ", ".join(path.name for path in built)
            raise InputError(f"{bitstream} holds {names}; choose one with --board")
        if not built:
            wanted = f" for {chosen.name}" if chosen else ""
            raise InputError(f"{bitstream} holds no bitstream{wanted}; run `gliaflow build` first")
        bitstream = built[0]
    if not bitstream.is_file():
        raise InputError(f"there is no {bitstream}; run `gliaflow build` first")

    # `build` names a bitstream after its board.
    named = BOARDS.get(bitstream.stem)
    if not (chosen := chosen or named):
        raise InputError(f"say with --board which board {bitstream} is for")
    if named and named.name != chosen.name:
        raise InputError(f"{bitstream} was built for {named.name}, and not for {chosen.name}")

    target = target or default_target(chosen)
    command = loader_command(chosen, bitstream, target)
    run_loader(command)
    result = {"board": chosen.name, "bitstream": bitstream, "to": target, "command": command}
    place = "RAM" if target == "ram" else target
    show(result, as_json, f"Wrote {bitstream} to the {place} of {chosen.name}")
