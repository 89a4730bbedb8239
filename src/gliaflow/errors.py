"""The failures that gliaflow reports with one message, each with its own exit code; and notes."""


class GliaflowError(Exception):
    exit_code = 1


class LearningError(GliaflowError, RuntimeError):
    """A run collapsed, diverged or was spoilt by saturation."""


class InputError(GliaflowError, ValueError):
    """A setting, a file or a program cannot be used as it is."""

    exit_code = 2


class ToolError(GliaflowError, RuntimeError):
    """A simulator, a synthesis tool or a board is missing or broken."""

    exit_code = 3


class DataWarning(UserWarning):
    """What was done to the data, such as a column left out. Commands print it as a note."""


class SaturationWarning(DataWarning):
    """Values lay outside the range that the model learnt, and that has changed an answer."""
