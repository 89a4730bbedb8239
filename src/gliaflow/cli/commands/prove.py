"""`gliaflow prove`."""

from pathlib import Path

import click

from ...errors import InputError
from ..options import json_option, note, out_option, show


@click.command()
@click.argument("names", nargs=-1)
@out_option
@json_option
def prove(names: tuple[str, ...], out: Path, as_json: bool) -> None:
    """Run the formal proofs, all or those named, and check that each fails on a planted fault."""
    from ...sim.proofs.runner import all_proofs, check

    proofs = all_proofs()
    for name in set(names) - set(proofs):
        raise InputError(f"there is no proof named {name!r}; there are {', '.join(proofs)}")
    results, lines = [], []
    for proof in (proofs[name] for name in names or proofs):
        note(f"proving {proof.name} ...")
        folder = out / "proofs" / proof.name
        verdict = check(proof, folder / "sound")
        caught = check(proof, folder / "faulty", faulty=True) == "fails"
        reach = "for all time" if proof.induction else f"for {proof.depth} cycles"
        results.append(
            {"name": proof.name, "claim": proof.claim, "reach": reach}
            | {"verdict": verdict, "fault_caught": caught}
        )
        state = f"holds {reach}" if verdict == "holds" else f"{verdict.upper()}, see {folder}"
        fault = "caught" if caught else "MISSED"
        lines += [f"{proof.name}: {state}; planted fault {fault}", f"    {proof.claim}"]
    failures = sum(r["verdict"] != "holds" or not r["fault_caught"] for r in results)
    show({"proofs": results, "failures": failures}, as_json, "\n".join(lines))
    raise SystemExit(1 if failures else 0)
