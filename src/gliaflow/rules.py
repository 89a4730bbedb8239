"""The built-in learning rules. Specs, commands, help texts and saved models all read this table.

Classes are named and not imported, so that a command loads only the rule that it uses.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class RuleEntry:
    """Each class is given as "module:Class". All of them may be in one module."""

    network: str  # the rule as a program for the core, and in floating point
    estimators: tuple[str, ...]
    task: str  # how commands read its data, and score it
    example: str | None = None  # the bundled data that suits it
    needs_target: bool = False


_SUPERVISED = RuleEntry(
    "gliaflow.golden_model.rules.supervised:Supervised",
    (
        "gliaflow.estimators.classifier:GliaClassifier",
        "gliaflow.estimators.regressor:GliaRegressor",
    ),
    "gliaflow.jobs.tasks.supervised:SupervisedTask",
    example="digits",
    needs_target=True,
)

RULES = {
    "mfe": _SUPERVISED,
    "lms": _SUPERVISED,
    "spiking": RuleEntry(
        "gliaflow.golden_model.rules.spiking:Spiking",
        ("gliaflow.estimators.spiking:SpikingClassifier",),
        "gliaflow.jobs.tasks.supervised:SpikingTask",
        example="digits",
        needs_target=True,
    ),
    "agree": RuleEntry(
        "gliaflow.golden_model.rules.agree:Agree",
        ("gliaflow.estimators.paired:PairedSensors",),
        "gliaflow.jobs.tasks.unsupervised:AgreeTask",
        example="paired",
    ),
    "separate": RuleEntry(
        "gliaflow.golden_model.rules.separate:Separate",
        ("gliaflow.estimators.separator:SourceSeparator",),
        "gliaflow.jobs.tasks.unsupervised:SeparateTask",
        example="separate",
    ),
    "denoise": RuleEntry(
        "gliaflow.golden_model.rules.denoise:Denoise",
        ("gliaflow.estimators.denoiser:PairedDenoiser",),
        "gliaflow.jobs.tasks.unsupervised:DenoiseTask",
        example="denoise",
    ),
}

# For any rule that is named as "file.py:function".
CUSTOM = RuleEntry(
    "gliaflow.golden_model.rules.custom:Custom",
    ("gliaflow.estimators.custom:CustomRule",),
    "gliaflow.jobs.tasks.custom:CustomTask",
    example="digits",
)


def all_entries() -> list[RuleEntry]:
    return [*RULES.values(), CUSTOM]


def class_path(kind: type) -> str:
    return f"{kind.__module__}:{kind.__name__}"
