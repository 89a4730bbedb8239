"""From a file of the user's data to what the hardware was asked."""

from copy import copy
from pathlib import Path

import numpy as np

from ..data.layout import Layout
from ..data.names import column_key, match
from ..errors import InputError
from ..estimators.base import GliaEstimator
from ..golden_model.formats import HIGHEST, LOWEST, Words
from ..jobs.tasks import task_of
from ..jobs.tasks.tables import Reading
from ..standalone.image import ENTRY
from ..standalone.models import image_of
from .trace import Listener, Load, Run, Step, Trace


def answering(model: GliaEstimator, path: Path, layout: Layout) -> Trace:
    """What `predict` asks of a backend for this file."""
    steps: list[Step] = []
    twin = copy(model).set_params(backend=lambda network: Listener(steps))
    task = task_of(twin)
    task.answer(twin, task.query(twin, [str(path)], layout).inputs)
    return Trace(steps)


def streaming(model: GliaEstimator, path: Path, layout: Layout, step: float | None) -> Trace:
    """A stand-alone image from power-on, given the file's counts."""
    image = image_of(model, step)
    readings = _counts(path, layout, [channel.name for channel in image.readings])
    return Trace([Load(image.program, image.state), Run(ENTRY, [readings], image.rate)])


def _counts(path: Path, layout: Layout, names: list[str]) -> Words:
    if path.suffix.lower() == ".bin":  # the very bytes that were sent
        data = path.read_bytes()
        if len(data) % (2 * len(names)):
            raise InputError(f"{path} does not hold whole samples of {2 * len(names)} bytes")
        return np.frombuffer(data, "<i2").astype(np.int16).reshape(-1, len(names))

    reading = Reading(layout)
    table = reading.table([str(path)])
    if -1 not in (found := match(names, table.columns, column_key)):
        table = table.iloc[:, found]
    elif table.shape[1] > len(names):
        table = reading.without_clock(table)
    if table.shape[1] != len(names):
        raise InputError(
            f"{path} has {table.shape[1]} columns, and a sample has {len(names)} words, "
            f"from {names[0]!r} to {names[-1]!r}"
        )
    values = reading.signals(table).to_numpy(np.float64)
    if reading.missing:
        raise InputError(f"{path} has empty cells, and every word of a sample was sent")
    for row, column in np.argwhere(values != np.clip(np.rint(values), LOWEST, HIGHEST))[:1]:
        raise InputError(
            f"{path}, row {row + 1}: {values[row, column]:g} is not a signed 16-bit count; "
            "give the readings as they were sent"
        )
    return values.astype(np.int16)
