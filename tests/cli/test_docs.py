"""Runs the `sh` and `python` blocks of the README and the docs, a page at a time.

A page starts in a copy of the `workspace` fixture, with `configs` and `experiments` beside it. A
block is validated but not run if it needs outside data, the network or other hosts, or if it
follows a line `<!-- not run: REASON -->`. Lines that install or test the project are skipped.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from jaxmuto.cli.main import COMMANDS, parse
from jaxmuto.cli.reference import reference
from jaxmuto.errors import InputError
from jaxmuto.runs.config import read_config, read_override

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(<!-- not run: .*-->\n+)?```(sh|bash|python|toml)\n((?:.*\n)*?)```$", re.M)
SETUP = re.compile(r"\b(pip|uvx?|git|pytest|venv|activate|ruff|mypy)\b|\.ci/run|^cd jaxmuto")
OUTSIDE = re.compile(r"JAXMUTO_DATA|jaxmuto data \w|--distributed|--coordinator|join_hosts")
SHELL = re.compile(r"[|&;<>$*`]")
NEEDS_EXTRA = "pip install 'jaxmuto["


def is_outside(text):
    """Whether a block, or a config or script that it names, reaches beyond the workspace."""
    named = re.findall(r"\b(?:configs|experiments)/[\w/.-]+\.(?:toml|py)", text)
    return any(map(OUTSIDE.search, [text, *((ROOT / name).read_text("utf-8") for name in named)]))


def validate(line, task_of_line):
    """Parse the `jaxmuto` command of a line, if it has one, and check its settings."""
    if found := re.search(r"(?:^|[\s'])jaxmuto ([^|&;>]*)", line):
        text = found[1].removesuffix("'") if found[0].startswith("'") else found[1]
        words = shlex.split(re.sub(r"\$\{?\w+\}?", "1", text), comments=True)
        if {"--help", "--version"} & {*words}:
            return
        typed = parse(words)[1].arguments
        if words[1:2] == ["fit"]:
            task_of_line(words)
        elif words[0] == "run" and typed["config"].exists():
            overrides = dict(map(read_override, typed.get("overrides", ())))
            read_config(typed["config"], overrides, typed.get("only", ()))


def run_shell(lines, jaxmuto):
    commands = [shlex.split(line, comments=True) for line in lines]
    unquoted = [re.sub(r"'[^']*'|\"[^\"$]*\"|#.*", "", line) for line in lines]
    if all(own[0] == "jaxmuto" for own in commands) and not any(map(SHELL.search, unquoted)):
        for words in commands:
            ended = jaxmuto(shlex.join(words[1:]))
            assert ended.status == 0 or NEEDS_EXTRA in ended.err, (words, ended.err)
    else:
        subprocess.run(["bash", "-ec", "\n".join(lines)], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, here, jaxmuto, task_of_line, monkeypatch):
    for folder in ("configs", "experiments"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("JAXMUTO_DATA", "no-data")
    monkeypatch.syspath_prepend(here)
    names = {"__name__": "example"}
    for marked, language, text in BLOCK.findall(page.read_text("utf-8")):
        is_run = not marked and not is_outside(text)
        if language == "toml":
            tables = tomllib.loads(text)
            if re.search("^model = ", text, re.M):
                assert read_config(tables)
            if is_run and (name := re.match(r"# ([\w-]+\.toml)\n", text)):
                Path(name[1]).write_text(text, "utf-8")
        elif language == "python":
            code = compile(text, page.name, "exec")
            try:
                if is_run:
                    exec(code, names)
            except InputError as error:
                if NEEDS_EXTRA not in str(error):
                    raise
        else:
            lines = [line.strip() for line in text.replace("\\\n", " ").splitlines()]
            lines = [line for line in lines if line[:1] not in "#" and not SETUP.search(line)]
            for line in lines:
                validate(line, task_of_line)
            if is_run:
                run_shell(lines, jaxmuto)


def test_the_settings_page_matches_the_declarations():
    page = (ROOT / "docs/settings.md").read_text("utf-8")
    assert page == reference(), "run: python -m jaxmuto.cli.reference > docs/settings.md"


def test_every_command_is_documented():
    page = (ROOT / "docs/commands.md").read_text("utf-8")
    assert [command for command in COMMANDS if f"`{command}" not in page] == []


def headings(page):
    """The targets that GitHub makes of a page's headings."""
    titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    dead = [
        f"{page.name}: {name}#{heading}"
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for name, heading in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8"))
        for target in [page.parent / name if name else page]
        if not target.exists() or (heading and heading not in headings(target))
    ]
    assert dead == []
