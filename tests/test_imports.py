"""Imports point one way, and importing has no side effects."""

import ast
import subprocess
import sys
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import pytest

import jaxmuto

PACKAGE = Path(jaxmuto.__file__).parent
LAYERS = [
    {"__main__"},
    {"cli"},
    {"runs"},
    {"report"},
    {"topics", "tagging"},
    {"task"},
    {"sampling", "text"},
    {"estimator", "inputs"},
    {"settings", "storage"},
    {"paths", "exchange"},
    {"errors", "limits", "machine", "__version__"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
MODULES = sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"})


def imported_parts(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "imports are absolute"
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            paths = ((start + alias.name).split(".") for alias in node.names)
            yield from (path[1] for path in paths if path[0] == "jaxmuto" and path[1:])


def test_imports_point_one_way():
    backwards = [
        f"{path.relative_to(PACKAGE)} imports {part}"
        for path in MODULES
        for own in [path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for part in imported_parts(path.read_text("utf-8"))
        if part != own and DEPTH[part] <= DEPTH[own]
    ]
    assert MODULES and not backwards


def test_no_class_name_is_defined_twice():
    trees = (ast.parse(path.read_text("utf-8")) for path in MODULES)
    names = Counter(
        own.name for tree in trees for own in tree.body if isinstance(own, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_the_flat_names_are_whole():
    assert all(getattr(jaxmuto, name).__name__ == name for name in jaxmuto.__all__)
    assert {"InputError", *jaxmuto._MODULES} == set(jaxmuto.__all__) <= set(dir(jaxmuto))
    assert jaxmuto.__version__ == version("jaxmuto")
    with pytest.raises(AttributeError):
        jaxmuto.Muto  # noqa: B018


def test_importing_changes_no_jax_setting():
    code = (
        "import os, jax; before = dict(jax.config.values), dict(os.environ)\n"
        "from jaxmuto import *; import jaxmuto.cli.main\n"
        "assert before == ({name: jax.config.values[name] for name in before[0]}, os.environ)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
