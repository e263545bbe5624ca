"""The examples in the docstrings run, and the API reference is made from them."""

import ast
import doctest
from importlib import import_module
from pathlib import Path

import pytest

import jaxmuto
from jaxmuto.cli import api

ROOT = Path(__file__).parents[1]
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted(ROOT.glob("jaxmuto/**/*.py"))
    if ">>> " in path.read_text("utf-8")
]
NAMES = [name for names in api.SECTIONS.values() for name in names]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_run(name, here):
    flat = {own: getattr(jaxmuto, own) for own in jaxmuto.__all__}
    module = import_module(name)
    options = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, tried = doctest.testmod(module, globs=flat | vars(module), optionflags=options)
    assert tried and not failed


def test_the_page_matches_the_docstrings():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert page == api.api(), "run: python -m jaxmuto.cli.api > docs/api.md"
    assert set(jaxmuto.__all__) - {"InputError"} <= set(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_docstrings_list_their_parameters(name):
    node = api.definition(name)
    faults = []
    for function in api.methods(node) if isinstance(node, ast.ClassDef) else [node]:
        sections = api.sections(function)
        listed = ",".join(api.entries(sections.get("Parameters", ""))).split(",")
        listed = {own.partition(":")[0].strip("* ") for own in listed if own}
        taken = {own.arg for own in ast.walk(function.args) if isinstance(own, ast.arg)}
        if wrong := listed ^ (taken - {"self", "cls"}):
            faults.append(f"{function.name}: {', '.join(sorted(wrong))}")
    assert not faults
