"""The repository's own rules: what gets installed, and what may import what."""

import ast
import shutil
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder

import gliaflow

ROOT = Path(__file__).parents[1]
LINKED = ["golden_model", "hdl", "boards", "sim"]
# Each part imports only from those before it.
ORDER = [
    *("errors", "wording", "outputs", "rules"),
    *LINKED,
    *("backends", "data", "saved", "estimators", "onnx", "brian", "standalone"),
    *("examples", "jobs", "capture", "export", "runs", "cli"),
]


def source_files():
    """Each file by its path in the installed package."""
    folders = {"gliaflow": ROOT / "src/gliaflow"} | {f"gliaflow/{n}": ROOT / n for n in LINKED}
    return {
        f"{name}/{path.relative_to(folder)}": path
        for name, folder in folders.items()
        for path in folder.rglob("*.*")
        if path.parent.name != "__pycache__" and path.resolve().is_relative_to(folder.resolve())
    }


def import_graph():
    """Imports inside functions count too, and so do those for type checkers."""
    files = {name: path for name, path in source_files().items() if path.suffix in (".py", ".pyi")}
    dotted = {name: name.partition(".")[0].replace("/", ".") for name in files}
    graph = {module.removesuffix(".__init__"): set() for module in dotted.values()}
    for name, path in files.items():
        package, imported = dotted[name].rpartition(".")[0], set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                named = (f"{base}.{alias.name}" for alias in node.names)
                imported |= {each if each in graph else base for each in named}
        graph[dotted[name].removesuffix(".__init__")] |= imported & graph.keys()
    return graph


@pytest.mark.parametrize("links", [True, False], ids=["with links", "without"])
def test_a_wheel_holds_every_file(tmp_path, links):
    clone = tmp_path / "clone"
    shutil.copytree(ROOT, clone, symlinks=True, ignore=shutil.ignore_patterns(".*", "tests"))
    shutil.copy(ROOT / ".gitignore", clone)
    for name in [] if links else LINKED:  # git then leaves a small file in a link's place
        (clone / "src/gliaflow" / name).unlink()
        (clone / "src/gliaflow" / name).write_text(f"../../{name}")
    (wheel,) = WheelBuilder(str(clone)).build(directory=str(tmp_path), versions=["standard"])
    held = [name for name in ZipFile(wheel).namelist() if ".dist-info" not in name]
    assert sorted(held) == sorted(source_files())


def test_no_modules_import_each_other():
    graph = import_graph()
    assert "gliaflow.hdl.lane" in graph["gliaflow.hdl.lanes"]
    TopologicalSorter(graph).prepare()  # raises, with the cycle


def test_a_part_imports_only_those_before_it():
    for module, imported in import_graph().items():
        for other in imported if module != "gliaflow" else ():
            # The package itself stands for its public names, the last of which is brian's.
            ours, theirs = (f"{name}.brian".split(".")[1] for name in (module, other))
            assert ORDER.index(theirs) <= ORDER.index(ours), (module, other)


def test_the_root_holds_few_modules():
    assert len(list((ROOT / "src/gliaflow").glob("*.py"))) <= 12


@pytest.mark.parametrize("name", gliaflow.__all__)
def test_every_public_name_resolves(name):
    assert getattr(gliaflow, name).__name__ == name
