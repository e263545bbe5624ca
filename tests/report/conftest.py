import copy
import dataclasses
import os
import shutil
from contextlib import closing

import numpy as np
import pytest

from jaxmuto.tagging.estimator import Tagger
from jaxmuto.tagging.evaluation.scores import score_tags
from jaxmuto.topics.estimator import MuTo
from jaxmuto.topics.fitted import DocumentTopics
from jaxmuto.topics.matching.edges import Edges
from jaxmuto.topics.matching.pairing import Pairing
from jaxmuto.topics.matching.ties import Ties
from tests.report.browser import Browser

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


@pytest.fixture(scope="session")
def score():
    return score_tags([["NOUN", "NOUN", "NOUN", "<b>X"]], [["NOUN", "VERB", "VERB", "<b>X"]])


@pytest.fixture(scope="session")
def languages_apart(muto, refitted):
    """Four languages and one chain. The topics are shared, partly shared, Hausa's own and fused."""
    prevalence = {
        "en": [0.3, 0.2, 0.01, 0.49],
        "fr": [0.19, 0.5, 0.01, 0.3],
        "sw": [0.3, 0.2, 0.01, 0.49],
        "ha": [0.15, 0.15, 0.4, 0.3],
    }
    words = [f"w{topic}x{rank}" for topic in range(4) for rank in range(12)]
    english = ["Lied", "Straße", "new york", *words[3:12], "mitglied", *words[13:]]
    english[36:38] = "=1+1", "5%_\\x"
    uses = np.kron(np.eye(4), np.arange(12, 0, -1)[:, None]).astype("f4") + 0.01
    stock, languages = muto.fitted.languages["en"], {}
    for label, mean in prevalence.items():
        # Topic 1 is likeliest in the first three documents, and the others in the last three.
        moved = np.outer(np.repeat([1, -1], 3), [-1, 3, -1, -1]) / 1000
        excerpts = ["A guitar's sound"] * 3 + ["More"] * 3
        own = english if label == "en" else [label + word for word in words]
        documents = [*"abcdef"], mean + moved, excerpts, np.full(6, 50), 0.0, {}
        languages[label] = dataclasses.replace(
            stock,
            vocabulary=dataclasses.replace(stock.vocabulary, language=label, words=own),
            documents=DocumentTopics(*documents),
            word_topics=uses,
            candidates=Edges(np.arange(48), np.arange(48), np.linspace(1, 0.53, 48)),
        )
    strength = np.array([[0.5, 0.5, 0, 0], [0.5, 0, 0, 0], [0.5, 0, 0, 0]])
    counts = muto.metrics["languages"]["en"]
    return refitted(
        languages=languages,
        pairing=Pairing.certain(np.tile(np.arange(48), (4, 1)).T, [48] * 4),
        scores=np.ones(48),
        chain_topics=(uses / uses.sum(axis=0)).T[None],
        trace={name: values[:1] for name, values in muto.trace.items()},
        ties=Ties(strength, np.tile([1.0, 0, 0, 1], (3, 1))),
        metrics=muto.metrics | {"languages": dict.fromkeys(prevalence, counts)},
        topic_names=('=<b>"x"',),
    )


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if os.name != "posix" or not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    with closing(Browser(chromium, tmp_path_factory.mktemp("profile"))) as own:
        yield own
