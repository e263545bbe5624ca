import copy
import dataclasses
import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from jaxmuto.tagging.estimator import Tagger
from jaxmuto.topics.estimator import MuTo

AWKWARD = [
    "</script><script>document.title='run'</script>",
    "<img/src=x/onerror=document.title='run'>",
    "{{7*7}}",
    "$x$",
    "\"&amp;'<!--",
]
# Model-written translations: a theme a line.
THEMES = {
    "en": [["dog", "cat", "horse", "bird"], ["bread", "salt", "soup", "Café"], AWKWARD],
    "ar": [["كلب", "قطة", "حصان", "طائر"], ["خبز", "ملح", "حساء", "مقهى"], AWKWARD],
    "zh": [["狗", "猫", "马", "鸟"], ["面包", "盐", "汤", "咖啡馆"], AWKWARD],
}


@pytest.fixture(scope="session")
def awkward():
    """Words that a page, a template or a plot might take for its own syntax."""
    return AWKWARD


@pytest.fixture(scope="session")
def muto():
    """Three themes in three scripts, with one empty document. Its chains agree."""
    random = np.random.default_rng(0)
    texts = {
        label: {f"<i>{n}": " ".join(random.choice(themes[n % 3], 30)) for n in range(30)}
        for label, themes in THEMES.items()
    }
    texts["ar"]["empty"] = ""
    words = {label: [word for theme in own for word in theme] for label, own in THEMES.items()}
    pairs = [list(zip(words["en"], words[label], strict=True)) for label in ("ar", "zh")]
    model = MuTo(topics=3, method="prior-only", pairs=13, tokenized=True, chains=3, sweeps=60)
    return model.fit(texts, dictionary=pairs)


@pytest.fixture(scope="session")
def refitted(muto):
    """Makes a copy of the topic model with some fields of its fit replaced."""

    def replace(**fields):
        model = copy.copy(muto)
        model._fitted = dataclasses.replace(muto.fitted, **fields)
        model.settings = model.fitted.settings
        return model

    return replace


@pytest.fixture(scope="session")
def tagger():
    """Sentences of a noun, a verb and a noun, aligned word for word."""
    random = np.random.default_rng(0)
    choices = random.integers(4, size=(40, 3))
    text, lexicons = {}, {}
    for label in ("en", "ar"):
        nouns, verbs, odd = THEMES[label]
        text[label] = [[nouns[a], verbs[b], odd[c], nouns[c]] for a, b, c in choices]
        tags = {"NOUN": nouns, "VERB": verbs, "<b>X": odd}
        lexicons[label] = {word: [tag] for tag, words in tags.items() for word in words}
    sets = np.tile(np.arange(160, dtype=np.int32)[:, None], 2)
    return Tagger(chains=2, sweeps=20, tokenized=True).fit(text, lexicons, sets=sets)


@pytest.fixture
def browse(tmp_path):
    """Opens a local page in Chromium, and returns what a script's body returns there."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    flags = ["--headless", "--dump-dom", "--no-first-run", "--window-size=1200,900"]
    unwanted = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags += [f"--disable-{name}" for name in unwanted]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")

    def run(path, script):
        watch = "<script>var errors = []; onerror = (message) => errors.push(message)</script>"
        probe = f"""<script>
            const all = (selector) => [...document.querySelectorAll(selector)];
            const texts = (selector) => all(selector).map((element) => element.textContent);
            const fire = (node, name) => node.dispatchEvent(new Event(name, {{bubbles: true}}));
            const type = (id, text) => fire(Object.assign(all(id)[0], {{value: text}}), "input");
            const answer = (() => {{ try {{ {script} }} catch (e) {{ errors.push(e.stack) }} }})();
            document.body.dataset.found = JSON.stringify([errors, document.title, answer]);
        </script>"""
        page = tmp_path / "probed.html"
        page.write_text(
            path.read_text("utf-8").replace("<head>", f"<head>{watch}") + probe, "utf-8"
        )
        command = [chromium, *flags, f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
        dom = subprocess.run(command, capture_output=True, check=True, timeout=300).stdout.decode()
        errors, title, answer = json.loads(html.unescape(re.search('data-found="(.*?)"', dom)[1]))
        assert errors == []
        assert title != "run"
        return answer

    return run
