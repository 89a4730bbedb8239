"""How files became a model's inputs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Saved with the model, for `predict`. An empty one takes a file's columns as they are."""

    columns: tuple[tuple[str, ...], ...] = ()  # of each sensor
    target: str | None = None
    window: int = 1
