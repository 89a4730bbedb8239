"""Recording a run, and checking a recording or a hardware's log against the golden model."""

from .check import check_capture
from .recording import Recorder, recording

__all__ = ["Recorder", "check_capture", "recording"]
