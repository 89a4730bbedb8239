from dataclasses import asdict

import click

from ..options import baud_option, board_option, json_option, note, show


@click.command()
@click.argument("port")
@board_option
@baud_option
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Chooses the test patterns.")
@json_option
def selftest(port: str, board: str | None, baud: int | None, seed: int, as_json: bool) -> None:
    """Check every operation and all memory of the board on PORT against the golden model.

    PORT is a serial port or a pyserial URL. Whatever the board has learnt is overwritten.
    """
    from ...boards.catalogue import DEFAULT_BOARD, find_board
    from ...boards.selftest import selftest as run_checks
    from ...boards.serial_driver import SerialDriver

    outcomes = []
    with SerialDriver(port, baud or find_board(board or DEFAULT_BOARD).baud) as core:
        for outcome in run_checks(core, seed):
            note(f"{outcome.name:<26}{f'FAILS: {outcome.first}' if outcome.first else 'ok'}")
            outcomes.append(outcome)

    failed = [outcome.name for outcome in outcomes if outcome.first]
    summary = f"All {len(outcomes)} checks agree with the golden model"
    if failed:
        summary = f"{len(failed)} of {len(outcomes)} checks fail; the first is {failed[0]}"
    result = {"checks": len(outcomes), "mismatches": len(failed)}
    show(result | {"outcomes": list(map(asdict, outcomes))}, as_json, summary)
    click.get_current_context().exit(bool(failed))
