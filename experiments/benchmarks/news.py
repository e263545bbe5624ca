"""Are the differences between languages real? Two controls on news, whose true answers are known.

    python -m experiments.benchmarks.news [translations] [one-sided] [k-means] [--encoder NAME]

`translations` fits four unrelated corpora and infers the same articles in each language, so any
difference is false. `one-sided` gives one language sport and the other health, so the difference is
real. `k-means` scores clusters of a multilingual encoder's document embeddings in the same way.
"""

import argparse
import logging
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from experiments.corpora import Records, records
from experiments.markdown_table import print_table
from jaxmuto import MuTo
from jaxmuto.topics.priors.embeddings import load_encoder

LANGUAGES = ("en", "fr", "sw", "ha")
COMMON = ("politics", "business", "technology")
PEER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Infer = Callable[[list[dict[str, Any]], str], np.ndarray]
"""From documents and their language to topic proportions."""
Fit = Callable[[Records, int, int], Infer]
"""From corpora, a number of topics and a seed."""


def muto(**settings: Any) -> Fit:
    def fit(texts: Records, topics: int, seed: int) -> Infer:
        return MuTo(topics=topics, seed=seed, **settings).fit(texts).transform

    return fit


@cache
def _embedded(text: str) -> np.ndarray:
    return load_encoder(PEER).encode(text, normalize_embeddings=True, show_progress_bar=False)


def k_means(texts: Records, topics: int, seed: int) -> Infer:
    """Soft memberships of the embeddings of each article's start."""

    def embed(documents: Sequence[dict[str, Any]]) -> np.ndarray:
        return np.stack([_embedded(own["text"][:1000]) for own in documents])

    clusters = KMeans(topics, random_state=seed).fit(
        np.vstack([embed(own) for own in texts.values()])
    )
    return lambda documents, _: softmax(-20 * clusters.transform(embed(documents)) ** 2, axis=1)


def translations(fit: Fit, seed: int) -> np.ndarray:
    """For each language beside English: the false gap, top-1 and label transfer."""
    news, same = records("african-news", *LANGUAGES), records("ntrex", *LANGUAGES)
    infer = fit(news, 50, seed)
    roots = {name: np.sqrt(infer(own, name)) for name, own in news.items()}
    labels = {name: np.array([one["label"] for one in own]) for name, own in news.items()}
    english, *others = (
        infer(sorted(own, key=lambda x: x["id"]), name) for name, own in same.items()
    )
    found = []
    for name, own in zip(LANGUAGES[1:], others, strict=True):
        gap = np.abs(english.mean(axis=0) - own.mean(axis=0)).sum() / 2
        nearest = (np.sqrt(english) @ np.sqrt(own).T).argmax(axis=1)
        train, test = np.isin(labels["en"], labels[name]), np.isin(labels[name], labels["en"])
        classifier = LogisticRegression(C=10, max_iter=1000)
        classifier.fit(roots["en"][train], labels["en"][train])
        transfer = classifier.score(roots[name][test], labels[name][test])
        found.append([gap, 100 * np.mean(nearest == np.arange(len(own))), 100 * transfer])
    return np.transpose(found)


def one_sided(fit: Fit, seed: int, sporting: str, other: str) -> list[float]:
    """Sport's true share, and its topics' mean proportion where it is and where it is not."""
    extra = {sporting: "sports", other: "health"}
    texts = {
        name: [one for one in own if one["label"] in (*COMMON, extra[name])]
        for name, own in records("african-news", *sorted(extra)).items()
    }
    infer = fit(texts, 20, seed)
    own, others = (infer(texts[name], name) for name in extra)
    is_sport = np.array([one["label"] == "sports" for one in texts[sporting]])
    topics = own[is_sport].sum(axis=0) > 0.6 * own.sum(axis=0)
    return [is_sport.mean(), *(x[:, topics].sum(axis=1).mean() for x in (own, others))]


def print_translations(fit: Fit, seeds: int) -> None:
    table = np.mean([translations(fit, seed) for seed in range(seeds)], axis=0)
    names = {"False gap": 3, "Top-1": 1, "Label transfer": 1}
    rows = (
        [name, *(f"{x:.{digits}f}" for x in (*own, own.mean()))]
        for (name, digits), own in zip(names.items(), table, strict=True)
    )
    print_table(["", *LANGUAGES[1:], "Mean"], rows)


def print_one_sided(fit: Fit, seeds: int, language: str = "fr") -> None:
    rows = (
        [
            sporting,
            *(
                f"{x:.3f}"
                for x in np.mean([one_sided(fit, s, sporting, other) for s in range(seeds)], 0)
            ),
        ]
        for sporting, other in ((language, "en"), ("en", language))
    )
    print_table(["Sport in", "True share", "Found there", "Found in the other"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["translations", "one-sided"])
    parser.add_argument("--encoder")
    parser.add_argument("--language", default="fr", help="beside English, for one-sided")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    fit = k_means if "k-means" in arguments.parts else muto(encoder=arguments.encoder)
    if {"translations", "k-means"} & {*arguments.parts}:
        print_translations(fit, arguments.seeds)
    if {"one-sided", "k-means"} & {*arguments.parts}:
        print_one_sided(fit, arguments.seeds, arguments.language)


if __name__ == "__main__":
    main()
