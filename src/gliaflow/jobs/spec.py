"""Specs: what to learn, from which data, for which board."""

import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    field_validator,
    model_validator,
)

from ..errors import InputError
from ..examples import EXAMPLES, example_names
from ..golden_model.formats import BITS, Format
from ..rules import RULES
from ..wording import either, suggest
from .spec_faults import explain

MAX_BYTES = 1 << 20

# One value stands for a list of one, and a column's position for its name.
_LISTED = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Column = Annotated[str, BeforeValidator(lambda key: str(key) if type(key) is int else key)]
Columns = Annotated[list[Column], _LISTED]
Value = Annotated[str, BeforeValidator(lambda it: str(it) if type(it) in (int, float) else it)]


def _key(about: str, default: Any = None, **bounds: Any) -> Any:
    return Field(default, description=about, **bounds)


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    @field_validator("files", "test", "start", "rule", "board", mode="before", check_fields=False)
    @classmethod
    def _plain_paths(cls, value: Any) -> Any:
        for text in value if isinstance(value, list) else [value]:
            check_path(text)
        return value


def check_path(text: object) -> None:
    """A spec is kept beside each model, so whatever it names must be fit for UTF-8 TOML."""
    if isinstance(text, str) and (found := re.search("[\0\ud800-\udfff]", text)):
        fault = "holds a NUL" if found[0] == "\0" else "is not UTF-8: rename it"
        raise InputError(f"{text!a} {fault}")


class DataSpec(_Table):
    files: Annotated[list[str], _LISTED] = _key("tables or recordings", [])
    test: Annotated[list[str], _LISTED] = _key("files to score on, in place of held-out rows", [])
    example: str | None = _key("bundled data, in place of files")
    target: Column | None = _key("the column to predict: a name, or a position (-1 is the last)")
    task: Literal["classify", "regress"] | None = _key(
        '"classify" or "regress"; by default, what the target looks like'
    )
    ignore: Columns = _key("columns to leave out", [])
    keep: Columns = _key("columns that are inputs, though they look like clocks or row numbers", [])
    sensors: list[Columns] = _key("each paired sensor's columns, where one file holds both", [])
    window: int = _key("how many rows of a time series make one sample", 1, ge=1)
    test_share: float = _key("the share of rows that is held out for the score", 0.25, ge=0, lt=1)
    hold_out: Literal["random", "end", "class-ends"] | None = _key(
        '"random", "end" or "class-ends"; by default the end, if the rows are in time order'
    )
    separator: str | None = _key("between cells, where the file leaves it in doubt")
    decimal: Literal[".", ","] | None = _key("the decimal mark, likewise")
    header: bool | None = _key("whether the first row names the columns, likewise")
    skip: int | None = _key("lines above the table, likewise", ge=0)
    encoding: str | None = _key("of the text, if it is not UTF-8")
    missing: Annotated[list[Value], _LISTED] = _key(
        'values that mark a gap, each as VALUE or "COLUMN=VALUE"; "none" if no other does', []
    )
    spellings: Literal["keep", "join"] | None = _key('"keep" or "join" words such as male and MALE')
    join: Literal["rows", "columns"] | None = _key(
        'files by "rows" or by "columns"; by default rows, if they have the same columns'
    )

    @model_validator(mode="after")
    def _one_test(self) -> Self:
        share = DataSpec.model_fields["test_share"].default
        if self.test and (self.hold_out or self.test_share not in (0, share)):
            raise InputError("with test files no rows are held out: drop test_share and hold_out")
        return self

    @model_validator(mode="after")
    def _known_example(self) -> Self:
        known = dict.fromkeys(rule.example for rule in RULES.values() if rule.example)
        if self.example is not None and self.example not in known:
            wanted = either(map(repr, known))
            raise InputError(f"data.example is {self.example!r}; it must be {wanted}")
        return self


class ModelSpec(_Table):
    """All but `rule` and `start` go to the estimator, which has the defaults and the ranges."""

    rule: str = _key(f'{", ".join(RULES)}, or "file.py:function"', "mfe")
    start: str | None = _key("an ONNX or saved model to go on learning from")
    hidden: Annotated[list[int], _LISTED] | None = _key("the width of each hidden layer")
    n_components: int | None = _key("how many outputs to learn")
    window: int | None = _key("how many readings the denoiser sees at once")
    epochs: int | None = _key("passes over the data; by default, enough for its length")
    learning_rate: Annotated[list[float], _LISTED] | None = _key(
        "Δt at the start, or a list with Δt for each equal share of the run"
    )
    class_weight: JsonValue = _key('"balanced", or a weight for each class, as { rare = 5 }')
    output: str | None = _key('"sigmoid" or "linear"')
    beta: float | None = _key("the sigmoid's steepness")
    temperature: float | None = _key("T, the weight of the entropy in H = E − T·S")
    coupling: float | None = _key("κ, the pull between the two sensors")
    tau: float | None = _key("a dendrite's time constant, in ticks")
    ticks: int | None = _key("for how long a sample is shown")
    settle: int | None = _key("the first ticks of a sample, which neither teach nor count")
    scale: str | None = _key('how inputs are scaled: "columns", "shared" or "none"')
    settings: dict[str, JsonValue] | None = _key("keyword arguments for your own rule")
    weight_bits: int | None = _key("8 to 16")
    weight_fraction: int | None = _key("how many of those bits follow the point")

    @model_validator(mode="after")
    def _possible(self) -> Self:
        Format.of(BITS if self.weight_bits is None else self.weight_bits, self.weight_fraction)
        if self.rule not in RULES and self.rule_file is None:
            known = suggest(self.rule, (*RULES, "file.py:function"))
            raise InputError(f"there is no rule {self.rule!r}; {known}")
        return self

    @property
    def rule_file(self) -> str | None:
        file = self.rule.rpartition(":")[0]
        return file if file.endswith(".py") else None

    def parameters(self) -> dict[str, Any]:
        given = self.model_dump(exclude_none=True, exclude={"rule", "start"})
        if self.hidden is not None:
            given["hidden"] = tuple(self.hidden)
        if self.learning_rate and len(self.learning_rate) == 1:
            given["learning_rate"] = self.learning_rate[0]
        return given


class Spec(_Table):
    board: str | None = _key(
        "the board that the network must fit; see `gliaflow boards`", min_length=1
    )
    seed: int = _key("of the split, the starting weights and the order", 0, ge=0, lt=2**32)
    data: DataSpec = DataSpec()
    model: ModelSpec = ModelSpec()

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if bool(self.data.files) == bool(self.data.example):
            raise InputError('[data] needs one of files = ["data.csv"] and example = "digits"')
        return self

    def changed(self, **changes: Any) -> "Spec":
        """With other values for some keys, named "seed" or "model.hidden"."""
        return parse_spec(nest(changes, self.model_dump(exclude_unset=True)))

    def with_paths(self, move: Callable[[str], object]) -> "Spec":
        """With `move` applied to the path of every file that it names."""
        changes: dict[str, Any] = {}
        for key, files in ("data.files", self.data.files), ("data.test", self.data.test):
            if files:
                changes[key] = [str(move(file)) for file in files]
        if self.model.start:
            changes["model.start"] = str(move(self.model.start))
        if file := self.model.rule_file:
            changes["model.rule"] = str(move(file)) + self.model.rule.removeprefix(file)
        if self.board and self.board.endswith(".py"):
            changes["board"] = str(move(self.board))
        return self.changed(**changes)

    def paths(self) -> list[Path]:
        from ..data.files import file_of

        board = self.board if self.board and self.board.endswith(".py") else None
        named = *self.data.files, *self.data.test, self.model.start, self.model.rule_file, board
        return [file_of(name)[0] for name in named if name]


TABLES: dict[str, type[_Table]] = {"": Spec, "data": DataSpec, "model": ModelSpec}


def nest(changes: Mapping[str, Any], keys: dict[str, Any]) -> dict[str, Any]:
    for name, value in changes.items():
        table, _, key = name.rpartition(".")
        (keys.setdefault(table, {}) if table else keys)[key] = value
    return keys


def spec_path(name: str | Path) -> Path | None:
    """The spec that a name stands for, if it stands for one. The user's own file comes first."""
    if Path(name).suffix.lower() == ".toml":
        return Path(name)
    if str(name) in example_names() and not Path(name).is_file():
        return EXAMPLES / f"{name}.toml"
    return None


def load_spec(name: str | Path) -> Spec:
    """A TOML file or a bundled example. Paths in a file count from that file's folder."""
    path = spec_path(name) or Path(name)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"a spec has at most {MAX_BYTES:,} bytes")
        text = path.read_text(encoding="utf-8-sig")
        spec = parse_spec(tomllib.loads(text))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be: save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        # Quoting the line shows what an editor hides, such as a space that is not one.
        lines = (
            text.split("\n")[int(n) - 1] for n in re.findall(r"at line (\d+)", str(error))[-1:]
        )
        quoted = "".join(f": {line[:120]!r}" for line in lines)
        raise InputError(f"{path} is not valid TOML: {error}{quoted}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return spec.with_paths(lambda file: _located(path.parent / Path(file).expanduser()))


def _located(file: Path) -> Path:
    """A stored spec names a bundled rule by a whole path, which an upgrade may have moved."""
    bundled = file.match("*flow/examples/*.py") and (EXAMPLES / file.name).exists()
    return EXAMPLES / file.name if bundled and not file.exists() else file


def parse_spec(keys: Mapping[str, Any]) -> Spec:
    try:
        return Spec.model_validate(keys)
    except ValidationError as error:
        # A misspelt key is often the cause of the other faults.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(explain(fault, TABLES)) from None
