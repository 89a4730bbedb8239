"""The docs and the docstrings name only what exists."""

import doctest
import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import click
import pytest

import gliaflow
from gliaflow.cli import main
from gliaflow.rules import all_entries

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
ESTIMATORS = list(dict.fromkeys(resolve_name(e) for rule in all_entries() for e in rule.estimators))

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def python_names(text):
    yield from re.findall(r"(?<![\w/-])gliaflow(?:\.[A-Za-z_]\w*)+", text)
    for module, names in re.findall(r"from (gliaflow[\w.]*) import ([\w, ]+)", text):
        yield from (f"{module}.{name.strip()}" for name in names.split(","))
    for name, module in re.findall(r"`(\w+)`\s+(?:of|from)\s+`(gliaflow[\w.]*)`", text):
        yield f"{module}.{name}"


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_every_python_name_resolves(page):
    for name in python_names(page.read_text()):
        resolve_name(name)


@pytest.mark.parametrize("text", ["`gliaflow.data.nothing`", "from gliaflow import load, nothing"])
def test_a_name_that_is_gone_is_seen(text):
    with pytest.raises(AttributeError):
        list(map(resolve_name, python_names(text)))


@each_page
def test_every_file_and_link_exists(page):
    text = page.read_text()
    folders = "src|golden_model|hdl|boards|sim|tests|benchmarks|docs|flow"
    for path in re.findall(rf"(?<![\w/.-])(?:{folders})/[\w/.*-]*[\w/]", text):
        assert any(ROOT.glob(path)), path
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists() and (not anchor or anchor in anchors(linked)), (target, anchor)


@each_page
def test_every_command_has_its_options(page):
    shown = re.findall(r"(?m)(?:^ *|[`$&:] ?)gliaflow (\w+)([^`&|#\n]*)", page.read_text())
    for name, words in shown:
        if command := main.get_command(click.Context(main), name):
            known = {flag for each in command.params for flag in each.opts + each.secondary_opts}
            assert set(re.findall(r"--[\w-]+", words)) <= known | {"--help"}, (name, words)
    for name in re.findall(r"`gliaflow (\w+)", page.read_text()):
        assert name in main.list_commands(click.Context(main))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_docstring_lists_the_parameters_and_its_example_runs(estimator):
    text = inspect.getdoc(estimator)
    listed = re.findall(r"(?m)^(\w+) : ", text.partition("\nAttributes")[0])
    assert listed == list(inspect.signature(estimator).parameters)
    names = {estimator.__name__: getattr(gliaflow, estimator.__name__)}
    example = doctest.DocTestParser().get_doctest(text, names, estimator.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
