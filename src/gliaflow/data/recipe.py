"""How files became a model's inputs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Saved with the model, for `predict`. An empty one takes a file's columns as they are."""

    columns: tuple[tuple[str, ...], ...] = ()  # of each sensor
    target: str | None = None
    window: int = 1
    units: tuple[dict[str, str], ...] = ()  # of each sensor's columns, and of the target
    missing: tuple[str, ...] | None = None  # as declared; None if codes were never looked for
    sample_rate: int | None = None  # of WAV files
    sample_type: str | None = None  # the NumPy type in whose counts their samples were learnt
