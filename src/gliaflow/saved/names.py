"""What a saved model calls each class. Nothing else can be saved, or be made from a file.

The names and the classes' fields are the format. A class may move, if its path here follows it.
To rename one, or to change its fields, add a migration.
"""

from pkgutil import resolve_name

from ..errors import InputError
from ..rules import all_entries, class_path

_VALUES = {
    "ChangeDetector": "gliaflow.estimators.drift:ChangeDetector",
    "ClassMix": "gliaflow.estimators.replay:ClassMix",
    "Column": "gliaflow.data.encoding:Column",
    "Encoder": "gliaflow.data.encoding:Encoder",
    "Entry": "gliaflow.golden_model.program:Entry",
    "Format": "gliaflow.golden_model.formats:Format",
    "Function": "gliaflow.golden_model.program:Function",
    "Kind": "gliaflow.golden_model.program:Kind",
    "Matrix": "gliaflow.golden_model.program:Matrix",
    "Op": "gliaflow.golden_model.program:Op",
    "Program": "gliaflow.golden_model.program:Program",
    "Recent": "gliaflow.estimators.stream:Recent",
    "Recipe": "gliaflow.data.recipe:Recipe",
    "ReplayBuffer": "gliaflow.estimators.replay:ReplayBuffer",
    "Scaler": "gliaflow.estimators.scaling:Scaler",
    "Schedule": "gliaflow.estimators.schedule:Schedule",
    "Space": "gliaflow.golden_model.program:Space",
    "State": "gliaflow.golden_model.backend:State",
    "Unfinished": "gliaflow.estimators.resumable:Unfinished",
    "Vector": "gliaflow.golden_model.program:Vector",
    "Whitening": "gliaflow.estimators.whitening:Whitening",
}


def stored_classes() -> dict[str, str]:
    """Each name's class: the values above, and every rule's network and estimators."""
    paths = (path for rule in all_entries() for path in (rule.network, *rule.estimators))
    return _VALUES | {path.partition(":")[2]: path for path in paths}


def name_of(kind: type) -> str:
    for name, path in stored_classes().items():
        if path == class_path(kind):
            return name
    raise InputError(f"a model that holds a {kind.__name__} cannot be saved")


def class_named(name: str) -> type:
    if (path := stored_classes().get(name)) is None:
        raise ValueError(f"{name} is not one of gliaflow's classes")
    return resolve_name(path)


def estimator_named(name: str) -> type:
    if not any(class_path(class_named(name)) in rule.estimators for rule in all_entries()):
        raise TypeError(f"{name} is not an estimator")
    return class_named(name)
