"""What `gliaflow inspect` tells: a program's cycles, memories and cells on a board's core."""

from .facts import inspect_job
from .text import as_text

__all__ = ["as_text", "inspect_job"]
