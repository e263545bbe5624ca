"""Fit the weights of the profile M-step, and the regression that makes its scores chances.

    python -m experiments.calibration.matching_weights

Each corpus is fitted at today's defaults, and the candidates of its last pass are labelled by a
dictionary. The Bible's languages have none, so there a word is right if it shares many verses with
its partner. Each language is then scored under the weights of the others. The printed numbers
go into `ProfileSettings` and `calibration.WEIGHTS`; run again until they settle. JAXMUTO_DATA must
be set, and the `encoder` extra installed.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from experiments.corpora import DATA, ENCODER, disjoint_halves, gold_pairs, records
from experiments.markdown_table import print_table
from jaxmuto import MuTo
from jaxmuto.text.documents import read_documents
from jaxmuto.text.files import read_lines
from jaxmuto.topics.matching.edges import Edges, assign_sparse
from jaxmuto.topics.matching.pairing import Apart
from jaxmuto.topics.matching.profile import calibration
from jaxmuto.topics.matching.profile.candidates import gather_candidates
from jaxmuto.topics.matching.profile.step import ProfileStep, Weights

TERMS = "near_context wide_context grammar topic_profile frequency burstiness ending".split()  # noqa: SIM905
BIBLES = ("sw", "uk", "eu", "wo")
VERSES, PAIRS = 25, 1500


@dataclass
class Sample:
    """The last pass of one fit."""

    name: str
    language: str
    step: ProfileStep
    apart: Apart
    edges: Edges
    prior: np.ndarray
    terms: np.ndarray
    right: set[tuple[int, int]]

    def labels(self, edges: Edges) -> np.ndarray:
        return np.array([pair in self.right for pair in zip(*edges[:2], strict=True)])

    def candidates(self, weights: np.ndarray) -> calibration.Candidates:
        edges = self.edges._replace(score=self.terms @ weights + self.prior)
        found = self.step.weigh(edges, self.prior, self.apart)
        assert found is not None
        return found


def last_pass(name: str, texts: dict[str, Any], gold: Any, **knowledge: Any) -> Sample:
    """`gold` is pairs of lower-case words, or a function that makes them from the fit's step."""
    calls = []
    tiles = ProfileStep.tiles

    def recording(step: ProfileStep, *arguments: Any) -> Any:
        calls[:] = [step, *arguments]
        return weigh(step, *arguments)

    weigh = ProfileStep.candidates
    with patch.object(ProfileStep, "candidates", recording):
        dictionary = knowledge.pop("dictionary", ())
        MuTo(pairs=PAIRS, chains=2, **knowledge).fit(texts, dictionary=dictionary)
    step, matching, topics, apart, _ = calls
    edges, prior = gather_candidates(tiles(step, matching, topics, True))
    terms = []
    for one in np.eye(len(TERMS)).tolist():
        weights = Weights(tuple(one[:4]), (one[4], one[5]), one[6])
        ((scores, evidence),) = next(tiles(step, matching, topics, True, weights))
        terms.append(np.asarray(scores)[edges[:2]] - np.asarray(evidence)[edges[:2]])
    gold = gold(step) if callable(gold) else gold
    first, second = step.pair.first.words, step.pair.second.words
    pairs = zip(*edges[:2], strict=True)
    right = {(i, j) for i, j in pairs if (first[i].lower(), second[j].lower()) in gold}
    return Sample(
        name, step.pair.second.language, step, apart, edges, prior, np.transpose(terms), right
    )


def bible(language: str) -> Sample:
    paths = (
        DATA / "tagging/low-resource/en.web.txt.gz",
        DATA / f"tagging/bible-nt/{language}.txt.gz",
    )
    verses = [list(read_lines(path, "utf-8")) for path in paths]

    def gold(step: ProfileStep) -> set[tuple[str, str]]:
        sides = step.pair.first, step.pair.second
        a, b = (
            (side.count(side.pipeline.encode(read_documents(own, step.settings))) > 0).astype(float)
            for side, own in zip(sides, verses, strict=True)
        )
        both = (a.T @ b).toarray()
        dice = both / (a.sum(axis=0)[:, None] + b.sum(axis=0) + 1)
        right = (both >= 2) & (both >= 0.4 * b.sum(axis=0)) & (dice >= 0.5 * dice.max(axis=0))
        return {
            (sides[0].words[i].lower(), sides[1].words[j].lower()) for i, j in np.argwhere(right)
        }

    texts = {
        label: [
            " ".join(own[at : at + VERSES]) for at in range(half * VERSES, len(own), 2 * VERSES)
        ]
        for half, (label, own) in enumerate(zip(("en", language), verses, strict=True))
    }
    return last_pass("Bible, disjoint halves", texts, gold)


def samples() -> Iterator[Sample]:
    german, french = gold_pairs("de"), gold_pairs("fr")
    halves, news = disjoint_halves("wikipedia-de-en"), records("african-news", "en", "fr")
    yield last_pass("Wikipedia", records("wikipedia-de-en", "en", "de"), german)
    yield last_pass("Wikipedia, disjoint halves", halves, german)
    yield last_pass("Europarl", records("europarl-speeches-de-en", "en", "de"), german)
    yield last_pass("WMT news, disjoint halves", disjoint_halves("wmt-news-de-en"), german)
    yield last_pass("News", news, french)
    yield from map(bible, BIBLES)
    yield last_pass("Wikipedia, disjoint halves, LaBSE", halves, german, encoder=ENCODER)
    yield last_pass("News, LaBSE", news, french, encoder=ENCODER)
    yield last_pass("News, half of MUSE", news, french, dictionary=sorted(french)[::2])


def fit_terms(fitted: Sequence[Sample]) -> np.ndarray:
    """Conditional logit: each word chooses a right partner among its candidates.

    The weights are in the units of the edit prior's evidence.
    """
    groups = []
    for own in fitted:
        if own.step.informed:
            continue
        inputs, right = np.column_stack([own.terms, own.prior]), own.labels(own.edges)
        for words in own.edges[:2]:
            kept = np.isin(words, words[right])
            groups.append(
                (inputs[kept], right[kept], np.unique(words[kept], return_inverse=True)[1])
            )

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 0.0, np.zeros(len(weights))
        for inputs, right, word in groups:
            odds = np.exp(inputs @ weights)
            every, good = np.bincount(word, odds), np.bincount(word, odds * right)
            total += np.log(every / good).mean()
            slope += (odds / every[word] - odds * right / good[word]) @ inputs / len(every)
        return total, slope

    weights = minimize(loss, np.full(len(TERMS) + 1, 0.3), jac=True, method="L-BFGS-B").x
    return weights[:-1] / weights[-1]


def regressors(found: calibration.Candidates) -> np.ndarray:
    return np.column_stack(list(calibration.features(found).values()))


def fit_chances(fitted: Sequence[Sample], weights: np.ndarray) -> np.ndarray:
    """Logistic regression on the candidates that have any prospect of being matched."""
    inputs, labels = [], []
    for own in fitted:
        found = own.candidates(weights)
        kept = found.marginal > 0.01
        inputs.append(regressors(found)[kept])
        labels.append(own.labels(found.edges.select(kept)))
    x, y = np.vstack(inputs), np.concatenate(labels)
    slopes = np.zeros(x.shape[1])
    for _ in range(12):  # Newton's method, with a slight ridge.
        chance = expit(x @ slopes)
        curvature = (x.T * chance * (1 - chance)) @ x + np.eye(len(slopes))
        slopes += np.linalg.solve(curvature, x.T @ (y - chance) - slopes)
    return slopes


def scored(sample: Sample, weights: np.ndarray, slopes: np.ndarray) -> list[str]:
    """The matching's accuracy, its mean score, and the mean gap of the two over five bands."""
    found = sample.candidates(weights)
    matching = assign_sparse(found.edges._replace(score=expit(regressors(found) @ slopes)))
    matching = matching.select(slice(PAIRS))
    right = sample.labels(matching)
    gaps = np.bincount((matching.score * 5).astype(int), matching.score - right)
    figures = right.mean(), matching.score.mean(), np.abs(gaps).sum() / len(right)
    return [f"{100 * figure:.1f}" for figure in figures]


def report(every: Sequence[Sample]) -> None:
    weights = fit_terms(every)
    slopes = fit_chances(every, weights)
    rows = []
    for language in dict.fromkeys(own.language for own in every):
        others = [own for own in every if own.language != language]
        without = fit_terms(others)
        left_out = without, fit_chances(others, without)
        rows += [
            [language, own.name, *scored(own, weights, slopes), *scored(own, *left_out)]
            for own in every
            if own.language == language
        ]
    names = ["Right", "Mean score", "Gap"]
    print_table(["Language", "Corpus", *names, *(f"{x}, left out" for x in names)], rows)
    print({f"{name}_weight": round(x, 2) for name, x in zip(TERMS, weights.tolist(), strict=True)})
    features = calibration.features(every[0].candidates(weights))
    print({name: round(x, 3) for name, x in zip(features, slopes.tolist(), strict=True)})


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    report(list(samples()))
