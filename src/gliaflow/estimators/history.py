"""The record of a run's energies, which stays short however long the run."""

from itertools import groupby, pairwise

import numpy as np

# "updates" is the count at an entry's end; the rest are means since the entry before.
History = list[dict[str, float]]

LONGEST = 512
FEWEST = 256  # an entry that covers fewer samples is made again when more arrive


def extended(history: History, entry: dict[str, float]) -> History:
    """A new list. When it is full, all but the latest entries are averaged into equal spans."""
    if len(history) < LONGEST:
        return [*history, entry]
    old, latest = history[: -LONGEST // 8], history[-LONGEST // 8 :]
    ends = [0, *(item["updates"] for item in old)]
    spans = [(end - start, item) for (start, end), item in zip(pairwise(ends), old, strict=True)]
    width = ends[-1] / (LONGEST // 2)
    groups = groupby(spans, lambda span: (span[1]["updates"] - 1) // width)
    return [*(_mean(list(group)) for _, group in groups), *latest, entry]


def _mean(spans: list[tuple[float, dict[str, float]]]) -> dict[str, float]:
    sizes, items = zip(*spans, strict=True)
    shared = [key for key in items[-1] if all(key in item for item in items)]
    means = {
        key: float(np.dot([item[key] for item in items], sizes) / sum(sizes)) for key in shared
    }
    return means | {"updates": items[-1]["updates"]}
