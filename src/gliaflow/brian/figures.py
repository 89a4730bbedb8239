"""The Brian2 comparison's figures: each is a PNG and a PDF, with its numbers in CSV."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter

from ..golden_model.formats import Reals
from ..outputs import drafting
from ..sim.brian.plasticity import Changes
from ..sim.brian.rates import Rates
from ..sim.brian.trains import Trains
from ..sim.brian.wavefront import Front

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, RED, GREEN = "#0072B2", "#D55E00", "#009E73"
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "figure.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 200,
    "text.parse_math": False,  # a backend's name is the user's text
}
RASTER_TICKS = 128
MOST_POINTS = 20_000  # in one scatter; the CSV has them all

Drawing = tuple[Figure, pd.DataFrame]


def publish(out: Path, draw: Callable[[Any, str], Drawing], data: Any, side: str) -> Path:
    """Draw the data, in which `side` names the core's backend. Returns the PNG's path."""
    name = draw.__name__
    with matplotlib.rc_context(STYLE):
        figure, table = draw(data, side)
        for kind in "png", "pdf":
            with drafting(out / f"{name}.{kind}") as draft:
                figure.savefig(draft, format=kind)
    with drafting(out / f"{name}.csv") as draft:
        table.to_csv(draft, index=False, float_format="%.6g")
    return out / f"{name}.png"


def rates(data: Rates, side: str) -> Drawing:
    title = f"Rates in Brian2 against {side}: τ = {data.tau:g}, {data.window:,} ticks"
    notes = [f"RMS {e:.4f}, bound {b:.4f}" for e, b in zip(data.errors, data.bounds, strict=True)]
    figure = _scatter(data, title, notes, f"output, {side}", "spikes a tick, Brian2")
    return figure, _long(["sample", "neuron"], brian2=data.brian2, core=data.core)


def weight_changes(data: Changes, side: str) -> Drawing:
    fits = map(data.fit, range(len(data.core)))
    notes = [f"r = {correlation:.4f}, slope {slope:.3f}" for correlation, slope in fits]
    title = f"Weight changes in Brian2 against {side}"
    figure = _scatter(data, title, notes, f"{data.unit}, {side}", f"{data.unit}, Brian2")
    return figure, _long(["run", "neuron", "input"], brian2=data.brian2, core=data.core)


def convergence(sweep: list[dict[str, float]], side: str) -> Drawing:
    table = pd.DataFrame(sweep)
    figure, (axes,) = _panels(f"Rate error against {side}", 1, 1, (3.5, 2.8))
    for (tau, rows), colour in zip(table.groupby("tau"), (RED, GREEN, BLUE), strict=True):
        axes.loglog(rows["window"], rows["theory"], color=colour, lw=1)
        axes.loglog(rows["window"], rows["rms"], "o", color=colour, ms=4, label=f"τ = {tau:g}")
    axes.plot([], [], color="grey", lw=1, label="theory")
    axes.set(xlabel="window (ticks)", ylabel="RMS error")
    low, high = axes.get_ylim()
    levels = [v for v in np.outer([0.001, 0.01, 0.1], [1, 2, 5]).flat if low <= v <= high]
    for axis, ticks in (axes.xaxis, table["window"].unique()), (axes.yaxis, levels):
        axis.set_ticks(ticks, [f"{tick:,g}" for tick in ticks])
        axis.set_minor_formatter(NullFormatter())
    axes.legend(loc="lower left")
    return figure, table


def rasters(data: Trains, side: str) -> Drawing:
    title = f"Brian2 and {side}: {data.spike_mismatches:,} of {data.spikes:,} spikes differ"
    depth = len(data.core)
    heights = [np.sqrt(train.shape[1]) + 2 for train in data.core]
    figure, panels = _panels(title, depth, 1, (7, 1.2 + 1.3 * depth), heights)
    # The window opens at the start, or just before the first difference.
    differs = np.any(np.hstack(data.brian2) != np.hstack(data.core), axis=1)
    first = max(0, int(differs.argmax()) - RASTER_TICKS // 4)
    marks: dict[str, dict[str, Any]] = {
        side: {"marker": "s", "ms": 2.4, "mew": 0, "color": "#9CCBEA"},
        "Brian2": {"marker": "o", "ms": 1.1, "mew": 0, "color": "black"},
        "only one of them": {"marker": "x", "ms": 3.5, "mew": 0.7, "color": RED},
    }
    for index, (axes, ours, theirs) in enumerate(zip(panels, data.core, data.brian2, strict=True)):
        for train, mark in zip((ours, theirs, ours != theirs), marks.values(), strict=False):
            ticks, neurons = np.nonzero(train[first : first + RASTER_TICKS])
            axes.plot(first + ticks, neurons, ls="", **mark)
        axes.set(ylabel=f"layer {index + 1} neuron", ylim=(-1, ours.shape[1]))
        axes.set_xlim(first - 1, first + RASTER_TICKS)
        axes.yaxis.get_major_locator().set_params(integer=True)
    panels[-1].set_xlabel("tick")
    handles = [Line2D([], [], ls="", label=name, **mark) for name, mark in marks.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, markerscale=2)
    table = _long(["tick", "neuron"], brian2=data.brian2, core=data.core)
    return figure, table[table["brian2"] | table["core"]].astype(int)


def wavefront(data: Front, side: str) -> Drawing:
    title = f"A calcium front in Brian2, and the sigmoid of {side}"
    figure, (axes,) = _panels(title, 1, 1, (4.6, 2.8))
    x = data.micrometres
    for second, (theirs, ours) in enumerate(zip(data.brian2, data.core, strict=True)):
        (line,) = axes.plot(x, theirs, color=BLUE, lw=1, label="Brian2: −ℓ·∂φ/∂x / φ")
        (dots,) = axes.plot(x[::4], ours[::4], "o", color=RED, ms=2, label="core: σ(t − x/ℓ)")
        axes.annotate(f" {second} s", (x[np.argmax(theirs < 0.5)], 0.5), fontsize=7)
    axes.set(xlabel="x (µm); ℓ = 10 µm", ylabel="front")
    axes.legend(handles=[line, dots], title=f"largest gap {data.error:.4f}", loc="lower left")
    seconds, places = np.indices(data.core.shape).reshape(2, -1)
    columns = {"brian2": data.brian2.ravel(), "core": data.core.ravel()}
    return figure, pd.DataFrame({"seconds": seconds, "micrometres": x[places], **columns})


def _panels(
    title: str, rows: int, columns: int, size: tuple[float, float], heights: Any = None
) -> tuple[Figure, Any]:
    figure = Figure(size, layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(rows, columns, squeeze=False, height_ratios=heights).ravel()


def _scatter(data: Rates | Changes, title: str, notes: list[str], x: str, y: str) -> Figure:
    figure, panels = _panels(title, 1, len(notes), (max(2.8 * len(notes), 4), 3.1))
    for index, (axes, note) in enumerate(zip(panels, notes, strict=True)):
        ours, theirs = data.core[index].ravel(), data.brian2[index].ravel()
        shown = np.random.default_rng(0).permutation(len(ours))[:MOST_POINTS]
        axes.plot(ours[shown], theirs[shown], ".", color=BLUE, ms=2.5, mew=0, rasterized=True)
        axes.axline((0, 0), slope=1, color="black", lw=0.5)
        axes.set(title=f"layer {index + 1}: {note}", xlabel=x, ylabel=y, box_aspect=1)
    return figure


def _long(indices: list[str], **sides: Sequence[Reals] | Sequence[Any]) -> pd.DataFrame:
    """One row for each element of each layer's arrays."""
    tables = []
    for number, arrays in enumerate(zip(*sides.values(), strict=True), 1):
        places = np.indices(arrays[0].shape).reshape(len(indices), -1)
        columns = zip([*indices, *sides], [*places, *map(np.ravel, arrays)], strict=True)
        tables.append(pd.DataFrame({"layer": number, **dict(columns)}))
    return pd.concat(tables)
