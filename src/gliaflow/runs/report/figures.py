"""The report's and the sweep's plots, as PNG. They hold no text of the user's."""

import io
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from ...golden_model.formats import Reals

if TYPE_CHECKING:
    from ..pipeline import Learnt
    from ..sweep import Sweep

BLUE, ORANGE = "#0072B2", "#D55E00"
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": False,
    "legend.frameon": False,
    "savefig.dpi": 150,
}
_ENERGIES = {"H": "free energy H", "E": "energy E", "S": "entropy S"}
_LOOKS = {
    "fixed point": {"color": BLUE},
    "float": {"color": ORANGE, "linestyle": "--"},
    "constant": {"color": "0.6", "linestyle": ":"},
}
WIDTH = 9.0  # inches
MOST_POINTS, MOST_TRACES, MOST_TILES, TRACE_LENGTH = 5000, 8, 32, 1000


@contextmanager
def _canvas(file: io.BytesIO, height: float) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE):
        figure = Figure((WIDTH, height), layout="constrained")
        yield figure
        figure.savefig(file, format="png")


def curves(runs: Mapping[str, "Learnt"]) -> bytes | None:
    """The score and each energy against updates, for the runs that _LOOKS names."""
    panels: dict[str, dict[str, Any]] = {}
    for name, run in runs.items():
        if run.curve:
            title = run.scores.name.replace("_db", ", dB").replace("snr", "SNR").replace("_", " ")
            panels.setdefault(title, {})[name] = run.curve
            if (constant := run.scores.constant.get(run.scores.name)) is not None:
                panels[title]["constant"] = [(0, constant), (run.curve[-1][0], constant)]
        for key, title in _ENERGIES.items():
            if points := [(e["updates"], e[key]) for e in run.model.history_ if key in e]:
                panels.setdefault(title, {})[name] = points
    if not panels:
        return None
    with _canvas(file := io.BytesIO(), 2.3) as figure:
        row = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, (title, lines) in zip(row, panels.items(), strict=True):
            for name, points in lines.items():
                axes.plot(*zip(*points, strict=True), label=name, linewidth=1.4, **_LOOKS[name])
            axes.set(title=title, xlabel="updates", xlim=0)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        row[0].legend()
    return file.getvalue()


def float_against_fixed(real: list[Reals], fixed: list[Reals], names: list[str]) -> bytes:
    rng, shown = np.random.default_rng(0), names[:6]
    with _canvas(file := io.BytesIO(), 2.5) as figure:
        row = figure.subplots(1, len(shown), squeeze=False)[0]
        for axes, x, y, name in zip(row, real, fixed, shown, strict=False):
            some = rng.choice(x.size, min(x.size, MOST_POINTS), replace=False)
            axes.axline((0, 0), slope=1, color="0.8", linewidth=1, zorder=0)
            axes.plot(x.flat[some], y.flat[some], ".", color=BLUE, markersize=2.5)
            axes.set(title=name, xlabel="float weight", box_aspect=1)
        row[0].set_ylabel("fixed-point weight")
    return file.getvalue()


def weights(matrix: Reals) -> bytes:
    """A layer's weights without the bias: as pictures, if its inputs could be a square image."""
    body = matrix[:, :-1]
    side, reach = math.isqrt(body.shape[1]), np.quantile(np.abs(body), 0.995) or 1
    pictures = side >= 8 and side**2 == body.shape[1]
    if pictures:
        across = min(len(body), MOST_TILES // 2)
        count = min(len(body), MOST_TILES) // across * across
        tiles = np.pad(body[:count].reshape(-1, side, side), ((0, 0), (0, 1), (0, 1)))
        body = np.block([list(line) for line in tiles.reshape(-1, across, side + 1, side + 1)])
    with _canvas(file := io.BytesIO(), 1.5 if pictures else 2.4) as figure:
        axes = figure.subplots()
        image = axes.imshow(
            body, "RdBu_r", vmin=-reach, vmax=reach, aspect=1 if pictures else "auto"
        )
        axes.set(xlabel="input", ylabel="neuron")
        axes.locator_params(integer=True)
        if pictures:
            axes.set_axis_off()
        figure.colorbar(image, pad=0.01, aspect=12)
    return file.getvalue()


def traces(signals: Mapping[str, Any]) -> bytes:
    """The last stretch of each recording, with one strip for each channel."""
    tables = {t: np.asarray(s).reshape(len(s), -1)[:, :MOST_TRACES] for t, s in signals.items()}
    tallest = max(table.shape[1] for table in tables.values())
    with _canvas(file := io.BytesIO(), 1.2 + 0.55 * tallest) as figure:
        for panel, (title, table) in zip(
            figure.subfigures(1, 2, squeeze=False)[0], tables.items(), strict=True
        ):
            times = np.arange(len(table))[-TRACE_LENGTH:]
            strips = panel.subplots(table.shape[1], sharex=True, squeeze=False)[:, 0]
            for axes, channel in zip(strips, table[times].T, strict=True):
                axes.plot(times, channel, color=BLUE, linewidth=0.7)
            strips[0].set_title(title)
            strips[-1].set_xlabel("sample")
    return file.getvalue()


def sweep_plot(found: "Sweep") -> bytes:
    table = found.table.assign(memory=found.table["memory_bits"] / 8192)
    costs = {"memory": "weight memory, KiB", "cycles": "cycles a sample"}
    groups = table.groupby("weight_bits") if "weight_bits" in table else [(None, table)]
    with _canvas(file := io.BytesIO(), 3.4) as figure:
        row = figure.subplots(1, 2, sharey=True)
        for axes, (cost, label) in zip(row, costs.items(), strict=True):
            for bits, rows in groups:
                x, y, spread = (rows[key].astype(float) for key in (cost, found.score, "spread"))
                name = f"{bits!s} bits" if bits else None
                axes.errorbar(x, y, spread.fillna(0), fmt="o", markersize=4, label=name)
            if found.pick is not None:
                at = table.loc[found.pick, [cost, found.score]].astype(float)
                axes.plot(*at, "ko", markersize=12, fillstyle="none", label="smallest that works")
            axes.set(xlabel=label, xlim=0)
        row[0].set_ylabel(f"{found.score}, mean ± standard deviation")
        if row[0].get_legend_handles_labels()[1]:
            row[0].legend()
    return file.getvalue()
