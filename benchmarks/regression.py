"""What the regression costs in CPU time, for 100 and 1,000 cases, and for a soak."""

import resource
from pathlib import Path
from tempfile import TemporaryDirectory

from common import main

from gliaflow.hdl.verilog import core_verilog
from gliaflow.sim.regression import regress

SOAK = 100_000


def cpu_seconds():
    """Of this process, and of the compilers and simulators that it has run."""
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(use.ru_utime + use.ru_stime for use in uses)


def timed(cases, seed=0):
    core_verilog.cache_clear()  # as in a new command
    with TemporaryDirectory() as folder:
        began = cpu_seconds()
        result = regress(cases, seed, Path(folder)).as_json()
    return {
        "cpu_seconds": cpu_seconds() - began,
        **{key: result[key] for key in ("failures", "failed", "cycles", "line_coverage")},
        "bins_missed": result["functional_coverage"]["missed"],
        "rarest_bin": min(result["functional_coverage"]["bins"].values()),
    }


def measure(data):
    timed(1)  # compiles the simulators, unless they are cached
    return {f"{cases} cases": timed(cases) for cases in (100, 1000, SOAK)}


if __name__ == "__main__":
    main(measure)
