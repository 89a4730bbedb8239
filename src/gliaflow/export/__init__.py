"""The core as a part of the user's own design: Verilog, load words and test vectors."""

import hashlib
import json
import re
from dataclasses import asdict, is_dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from jinja2 import Template

from ..capture.recording import Recorder
from ..estimators.base import GliaEstimator
from ..estimators.classifier import GliaClassifier
from ..golden_model.formats import FRACTION, ONE, Words
from ..golden_model.integer import GoldenModel
from ..golden_model.program import Entry
from ..hdl.assembler import Assembler, stream
from ..hdl.config import CoreConfig
from ..hdl.verilog import TOP, core_verilog
from ..outputs import write_together

FILES = {
    "verilog": f"{TOP}.v",
    "description": "core.json",
    "load": "load.hex",
    "read_state": "read_state.hex",
    "stimulus": "stimulus.hex",
    "expected": "expected.hex",
    "recording": "vectors.npz",
    "testbench": "testbench.v",
}

_HOST_WORK = "scaler", "scalers", "whitening", "classes", "offset", "unit", "centres", "rotations"


def export_verilog(
    model: GliaEstimator, config: CoreConfig, out: Path, samples: int = 8
) -> dict[str, Path]:
    """Write `FILES` for a fitted model. The vectors run each entry on so many samples.

    A file of one of those names is replaced only if it is as an earlier export left it.
    """
    paths = {role: out / name for role, name in FILES.items()}
    contents = _contents(model, config, samples)
    untouched = _earlier_digests(paths["description"])
    others = [p for p in paths.values() if p.is_file() and _digest(p.read_bytes()) not in untouched]
    write_together({paths[role]: data for role, data in contents.items()}, keep_old=others)
    return paths


def _contents(model: GliaEstimator, config: CoreConfig, samples: int) -> dict[str, bytes]:
    program, rate = model.program_, float(model.stream_rate_)
    state = replace(model.integer_state(), clips=0, clips_by_op={})  # as loading leaves the core
    assembler, rng = Assembler(config, program), np.random.default_rng(0)

    stimulus, expected = [], []
    with TemporaryDirectory() as folder:
        with Recorder(GoldenModel(), recording := Path(folder, "run.npz")) as golden:
            golden.load(program, state)
            for entry in program.entries:
                inputs = [_signals(rng, samples, width) for width in entry.inputs or (0,)]
                stimulus.append(assembler.samples(entry.name, inputs))
                expected.append(golden.run(entry.name, inputs, rate))
            golden.state()
        contents = {"recording": recording.read_bytes()}

    read_state, state_words = assembler.read_state()
    words = {
        "load": assembler.load(state, rate),
        "read_state": read_state,
        "stimulus": stream(*stimulus),
        "expected": stream(*expected),
    }
    texts = {role: "".join(map("{:04x}\n".format, each.tolist())) for role, each in words.items()}
    bench = Template(
        Path(__file__).with_name("testbench.v").read_text(), keep_trailing_newline=True
    )
    texts["testbench"] = bench.render({role: len(each) for role, each in words.items()})
    texts["verilog"] = _with_full_rom(core_verilog(config))
    contents |= {role: text.encode() for role, text in texts.items()}

    description = {
        "core": asdict(config),
        "signal_fraction": FRACTION,
        "learning_rate": rate,
        "entries": {entry.name: _framing(assembler, entry) for entry in program.entries},
        "state_words": state_words,
        **_scaling(model),
        "sha256": {FILES[role]: _digest(data) for role, data in contents.items()},
    }
    text = json.dumps(description, indent=2, default=_plain) + "\n"
    return contents | {"description": text.encode()}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _earlier_digests(description: Path) -> list[str]:
    """Those of the files that an earlier export wrote, if one did."""
    try:
        text = description.read_bytes()
        return [_digest(text), *json.loads(text)["sha256"].values()]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _with_full_rom(verilog: str) -> str:
    """Widen the sigmoid table to 16 bits, with copies that no optimiser takes for constants.

    Yosys 0.71 loses bits of an iCE40 ROM that does not fill its blocks. Our own builds work round
    that in their script, which the user's flow will not have.
    """
    verilog = verilog.replace("reg [11:0] sigmoid [", "reg [15:0] sigmoid [")
    verilog = re.sub(r"(sigmoid\[\d+\] = )12'h(..)(.);", r"\g<1>16'h\3\2\3;", verilog)
    return re.sub(r"(<= sigmoid\[.*\]);", r"\1[11:0];", verilog)


def _signals(rng: np.random.Generator, samples: int, width: int) -> Words:
    """From 0 to 1, which suits inputs and targets alike, and with zeros for the core to skip."""
    return np.maximum(rng.integers(-ONE // 2, ONE, (samples, width), np.int16), 0)


def _framing(assembler: Assembler, entry: Entry) -> dict[str, Any]:
    """The words around a sample's vectors, and the vectors that answer it."""
    zeros = [np.zeros((1, width), np.int16) for width in entry.inputs or (0,)]
    *headers, run = (f"{word:04x}" for word in assembler.samples(entry.name, zeros)[0] if word)
    return {
        "inputs": [{"header": h, "words": n} for h, n in zip(headers, entry.inputs, strict=True)],
        "run": run,
        "outputs": [{"name": op.name, "words": op.out.size} for op in entry.ops if op.send],
    }


def _scaling(model: GliaEstimator) -> dict[str, Any]:
    """What the host would do around the core, which the user's design now has to."""
    found: dict[str, Any] = {}
    for name, value in vars(model).items():
        if name.rstrip("_") in _HOST_WORK and value is not None:
            found[name.rstrip("_")] = value
    if isinstance(model, GliaClassifier):
        found["targets"] = dict(zip(("right", "other"), model.class_targets(), strict=True))
    if encoder := model.encoder_:
        found["input_names"] = encoder.inputs
    return found


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return vars(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
