"""Fit the weights of the profile M-step, and the regression that makes its scores chances.

    python -m experiments.calibration.matching_weights

Each corpus is fitted at today's defaults, and the candidates of its last pass are labelled by a
dictionary. Languages without one are model-labelled: the news by an encoder, and the Bible by the
verses that two words share. Each language is then scored under the weights of the others. The
printed numbers go into `ProfileSettings` and `calibration.WEIGHTS`; run again until they settle.
JAXMUTO_DATA must be set, and the `encoder` extra installed.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import numpy as np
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
from jaxmuto.topics.matching.profile.step import ProfileStep, Weights, crowding
from jaxmuto.topics.priors import knowledge
from jaxmuto.topics.priors.embeddings import EmbeddingPrior

TERMS = "near_context wide_context grammar topic_profile frequency burstiness ending".split()  # noqa: SIM905
BIBLES = ("uk", "eu", "wo")
VERSES, PAIRS, ENCODER_EVIDENCE = 25, 1500, 2.0
PROFILE_SCALE = 1.5
"""The profiles are fitted to the last matching, so they flatter its wrong pairs and the regression
underrates them. Whole fits on Wikipedia and the news did better with their weights raised so."""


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

    @property
    def trust(self) -> float:
        """Labels count by how complete they are: Ding has most right pairs, and MUSE many."""
        return {"de": 8.0, "fr": 2.0}.get(self.language, 1.0)

    def labels(self, edges: Edges) -> np.ndarray:
        return np.array([pair in self.right for pair in zip(*edges[:2], strict=True)])

    def candidates(self, weights: dict[str, float]) -> calibration.Candidates:
        scores = self.terms @ [weights[f"{name}_weight"] for name in TERMS] + self.prior
        edges = self.edges._replace(score=scores)
        self.step.settings = self.step.settings.model_copy(update=weights)
        found = self.step.weigh(edges, self.prior, self.apart)
        assert found is not None
        return found


def last_pass(name: str, texts: dict[str, Any], gold: Any, **settings: Any) -> Sample:
    """`gold` is pairs of lower-case words, or a function that makes them from the fit's step."""
    calls = []
    tiles = ProfileStep.tiles

    def recording(step: ProfileStep, *arguments: Any) -> Any:
        calls[:] = [step, *arguments]
        return weigh(step, *arguments)

    weigh = ProfileStep.candidates
    with patch.object(ProfileStep, "candidates", recording):
        dictionary = settings.pop("dictionary", ())
        MuTo(pairs=PAIRS, chains=2, **settings).fit(texts, dictionary=dictionary)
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


def by_encoder(step: ProfileStep) -> set[tuple[str, str]]:
    """Pairs that are spelt alike, or that the encoder takes for translations."""
    sides = step.pair.first, step.pair.second
    prior = EmbeddingPrior(*(knowledge.encode(side, ENCODER) for side in sides))
    found = np.argwhere(prior.evidence(slice(None), slice(None)) > ENCODER_EVIDENCE)
    pairs = {(sides[0].words[i].lower(), sides[1].words[j].lower()) for i, j in found}
    return pairs | {(word.lower(), word.lower()) for word in sides[0].words}


def samples() -> Iterator[Sample]:
    german, french = gold_pairs("de"), gold_pairs("fr")
    halves, news = disjoint_halves("wikipedia-de-en"), records("african-news", "en", "fr")
    yield last_pass("Wikipedia", records("wikipedia-de-en", "en", "de"), german)
    yield last_pass("Wikipedia, disjoint halves", halves, german)
    yield last_pass("Europarl", records("europarl-speeches-de-en", "en", "de"), german)
    yield last_pass("WMT news, disjoint halves", disjoint_halves("wmt-news-de-en"), german)
    yield last_pass("News", news, french)
    for language in ("sw", "ha"):
        yield last_pass("News", records("african-news", "en", language), by_encoder)
    yield from map(bible, BIBLES)
    yield last_pass("Wikipedia, disjoint halves, LaBSE", halves, german, encoder=ENCODER)
    yield last_pass("News, LaBSE", news, french, encoder=ENCODER)
    yield last_pass("News, half of MUSE", news, french, dictionary=sorted(french)[::2])


def logistic(x: np.ndarray, y: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """Newton's method, with a slight ridge."""
    slopes = np.zeros(x.shape[1])
    for _ in range(10):
        chance = expit(x @ slopes)
        curvature = (x.T * (weights * chance * (1 - chance))) @ x + np.eye(len(slopes))
        slopes += np.linalg.solve(curvature, x.T @ (weights * (y - chance)) - slopes)
    return slopes


def fit_terms(fitted: Sequence[Sample]) -> dict[str, float]:
    """The settings, from the corpora that have only spelling. Its evidence is their unit."""
    fitted = [own for own in fitted if not own.step.informed]
    inputs = []
    for corpus, own in zip(np.eye(len(fitted)), fitted, strict=True):
        constants = np.tile(corpus, (len(own.prior), 1))
        others = -crowding(own.edges), own.step.documents(own.edges), own.prior, constants
        inputs.append(np.column_stack([own.terms, *others]))
    trust = np.concatenate([np.full(len(own.prior), own.trust) for own in fitted])
    slopes = logistic(np.vstack(inputs), np.concatenate([x.labels(x.edges) for x in fitted]), trust)
    names = [f"{name}_weight" for name in (*TERMS, "hub", "documents")]
    unit = float(slopes[len(names)])
    slopes[: len(TERMS)] = PROFILE_SCALE * slopes[: len(TERMS)].clip(min=0)
    return dict(zip(names, (slopes / unit).tolist(), strict=False)) | {"temperature": 1 / unit}


def regressors(found: calibration.Candidates) -> np.ndarray:
    return np.column_stack(list(calibration.features(found).values()))


def fit_chances(fitted: Sequence[Sample], weights: dict[str, float]) -> np.ndarray:
    """Logistic regression on the candidates that have any prospect of being matched."""
    inputs, labels, trust = [], [], []
    for own in fitted:
        found = own.candidates(weights)
        kept = found.marginal > 0.01
        inputs.append(regressors(found)[kept])
        labels.append(own.labels(found.edges.select(kept)))
        trust.append(np.full(kept.sum(), own.trust))
    return logistic(np.vstack(inputs), np.concatenate(labels), np.concatenate(trust))


def scored(sample: Sample, weights: dict[str, float], slopes: np.ndarray) -> list[str]:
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
    print({name: round(x, 2) for name, x in weights.items()})
    features = calibration.features(every[0].candidates(weights))
    print({name: round(x, 3) for name, x in zip(features, slopes.tolist(), strict=True)})


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    report(list(samples()))
