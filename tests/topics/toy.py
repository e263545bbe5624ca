"""A small corpus of made-up words in three languages, in which equal ids share a subject."""

from functools import cache

import numpy as np

from jaxmuto.sampling.monitor import Monitor
from jaxmuto.topics.corpora import read_corpora
from jaxmuto.topics.estimator import MuTo
from jaxmuto.topics.settings import TopicSettings

LANGUAGES = ("en", "de", "fr")
THEMES, THEME_WORDS = 5, 12
WORDS = THEMES * THEME_WORDS
SETTINGS = {"tokenized": True, "topics": THEMES, "vocabulary": WORDS, "sweeps": 30, "chains": 2}


def _made_up(random, count):
    return ["".join(random.choice(list("abdegilmnoprstu"), 8)) for _ in range(count)]


@cache
def lexicon():
    """Each language's word for each meaning. Every third is spelt alike in all of them."""
    random = np.random.default_rng(0)
    shared = _made_up(random, WORDS)
    return {
        language: [shared[i] if i % 3 == 0 else w for i, w in enumerate(_made_up(random, WORDS))]
        for language in LANGUAGES
    }


def translations(language):
    return list(zip(lexicon()["en"], lexicon()[language], strict=True))


@cache
def texts(documents=150, seed=1):
    """Counterparts draw from one mix of words, and share a name that is past the vocabulary cap."""
    random = np.random.default_rng(seed)
    found = {language: {} for language in LANGUAGES}
    for number, name in enumerate(_made_up(random, documents)):
        themes = random.dirichlet(np.full(THEMES, 0.2))
        mix = np.outer(themes, 1 / np.arange(2, THEME_WORDS + 2)).ravel()
        for language, words in lexicon().items():
            drawn = random.choice(words, 150, p=mix / mix.sum())
            found[language][f"{number:03}"] = " ".join([name, *drawn])
    return found


def sides(sources, **settings):
    corpora = read_corpora(sources, TopicSettings(**{"tokenized": True} | settings))
    return list(corpora.values())


def fit(sources, knowledge=None, **settings):
    return MuTo(**SETTINGS | settings).fit(sources, monitor=Monitor(False), **knowledge or {})


@cache
def model():
    """A fit of all three languages. The dictionaries come in both column orders."""
    german = [*translations("de"), ("heirloom", "erbstueck")]
    french = [(b, a) for a, b in [*translations("fr"), ("heirloom", "patrimoine")]]
    return fit(texts(), {"dictionary": [german, french]}, pairs=50)
