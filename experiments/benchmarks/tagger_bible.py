"""Taggers for languages with few resources, from their New Testaments and an English treebank.

Run as `python -m experiments.benchmarks.tagger_bible EXPERIMENT...`, with JAXMUTO_DATA set. Every
token of a test file is scored, punctuation included.
"""

import argparse
import os
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from experiments.markdown_table import print_table
from jaxmuto import Tagger
from jaxmuto.sampling.monitor import Monitor
from jaxmuto.tagging.decoding.hmm import LanguageHMM
from jaxmuto.tagging.fitting import TagProblem
from jaxmuto.tagging.language_tagger import LanguageTagger
from jaxmuto.tagging.settings import TagSettings
from jaxmuto.text.settings import ReadSettings
from jaxmuto.text.treebank import Treebank, read_tagged

TRAINED = ("sw", "wo", "zu", "ee")
LANGUAGES = (*TRAINED, "eu", "uk", "lv")
SEEDS = (0, 1, 2)
DATA = Path(os.environ.get("JAXMUTO_DATA", ".")) / "tagging"
ALIGNMENTS: dict[Any, Any] = {}

Row = list[Any]


@cache
def gold(language: str, part: str) -> Treebank:
    path = DATA / f"low-resource/{language}.{part}.conllu.gz"
    return read_tagged(path, language, ReadSettings())


def bible(language: str) -> dict[str, Path]:
    english = DATA / "low-resource/en.web.txt.gz"
    return {"en": english, language: DATA / f"bible-nt/{language}.txt.gz"}


def fit(language: str, own: Treebank | None = None, raw: Any = None, **settings: Any) -> Tagger:
    return Tagger(**settings).fit(
        bible(language),
        tagged={"en": gold("en", "train")} | ({language: own} if own else {}),
        unaligned={language: raw} if raw else None,
        monitor=Monitor(progress=False),
        alignments=ALIGNMENTS,
    )


def accuracy(tagger: Tagger, language: str) -> float:
    return tagger.score(gold(language, "test"), language, punctuation=True).accuracy


def sentences(language: str, chosen: Sequence[int]) -> Treebank:
    train = gold(language, "train")
    return Treebank(*([own[at] for at in chosen] for own in (train.ids, train.forms, train.tags)))


def shuffled(language: str, seed: int) -> list[int]:
    return np.random.default_rng(seed).permutation(len(gold(language, "train"))).tolist()


@cache
def with_random(language: str, count: int, seed: int) -> Tagger:
    own = sentences(language, shuffled(language, seed)[:count]) if count else None
    return fit(language, own, seed=seed)


def row(name: str, measure: Callable[..., float], languages: Sequence[str], seeds: Any) -> Row:
    """The mean over languages with its deviation over seeds, and each language's mean."""
    table = np.array([[measure(language, seed) for language in languages] for seed in seeds])
    spread = f" ± {table.mean(1).std(ddof=1):.1f}" if len(table) > 1 else ""
    return [name, f"{table.mean():.1f}{spread}", *(f"{own:.1f}" for own in table.mean(0))]


def plain_projection(language: str, seed: int) -> float:
    """The same votes and the same final tagger, with no sampling between them."""
    problem = TagProblem.create(
        TagSettings(seed=seed),
        bible(language),
        tagged={"en": gold("en", "train")},
        alignments=ALIGNMENTS,
    )
    text, training, guidance = problem.text, problem.trainings[1], problem.guidance
    votes = guidance.pseudo_counts[1][text.words[1]]
    tags = 1 + (votes + 1e-6 * guidance.openness[1])[:, training.states].argmax(1)
    hmm = LanguageHMM.from_tags(training.vocabulary, text.words[1], text.lengths[1], tags, 1, 0.5)
    classifier = training.classifier(hmm, votes, guidance.openness[1])
    tagger = Tagger()
    tagger.by_language = {
        language: LanguageTagger(hmm, problem.inputs.splitters[language], classifier)
    }
    return accuracy(tagger, language)


def table() -> None:
    """English tags only, and what each step adds."""

    def uncoupled(language: str, seed: int) -> float:
        return accuracy(fit(language, seed=seed, copy_weight=0.01), language)

    def default(language: str, seed: int) -> float:
        return accuracy(with_random(language, 0, seed), language)

    rows = [
        row("Plain projection", plain_projection, LANGUAGES, SEEDS[:1]),
        row("Sampled, `copy_weight=0.01`", uncoupled, LANGUAGES, SEEDS[:1]),
        row("Default", default, LANGUAGES, SEEDS),
    ]
    print_table(["English tags only", "Mean", *LANGUAGES], rows)


def curve() -> None:
    """Accuracy against the number of tagged sentences, with and without the Bible."""
    rows = []
    for count in (0, 10, 20, 50, 200):

        def both(language: str, seed: int, count: int = count) -> float:
            return accuracy(with_random(language, count, seed), language)

        def alone(language: str, seed: int, count: int = count) -> float:
            own = sentences(language, shuffled(language, seed)[:count])
            tagger = Tagger(seed=seed, sweeps=1).fit({}, tagged={language: own})
            return accuracy(tagger, language)

        seeds = SEEDS if count in (0, 20) else SEEDS[:1]
        without = row("", alone, TRAINED, seeds)[1] if count else ""
        rows.append([*row(str(count), both, TRAINED, seeds), without])
    print_table(["Tagged sentences", "Mean", *TRAINED, "Mean without the Bible"], rows)


def suggested() -> None:
    """Twenty suggested sentences, against random ones of as many tokens."""

    @cache
    def chosen(language: str) -> Treebank:
        train = gold(language, "train")
        ids = with_random(language, 0, 0).suggest(train.forms, language).ids
        return sentences(language, [int(number) - 1 for number in ids])

    def random(language: str, seed: int) -> float:
        order, train = shuffled(language, seed), gold(language, "train")
        totals = np.cumsum([len(train.forms[at]) for at in order])
        count = 1 + np.searchsorted(totals, sum(map(len, chosen(language).forms)))
        return accuracy(fit(language, sentences(language, order[:count]), seed=seed), language)

    rows = [
        row("Tokens", lambda own, _: sum(map(len, chosen(own).forms)), TRAINED, SEEDS[:1]),
        row("Suggested", lambda own, _: accuracy(fit(own, chosen(own)), own), TRAINED, SEEDS[:1]),
        row("Random", random, TRAINED, SEEDS),
    ]
    print_table(["Twenty sentences", "Mean", *TRAINED], rows)


def unaligned() -> None:
    """The words of `train`, without their tags, as modern raw text."""
    rows = []
    for count in (0, 20):

        def with_raw(language: str, seed: int, count: int = count) -> float:
            order = shuffled(language, seed)
            own, raw = sentences(language, order[:count]), sentences(language, order[count:])
            return accuracy(fit(language, own if count else None, raw.forms), language)

        def without(language: str, seed: int, count: int = count) -> float:
            return accuracy(with_random(language, count, seed), language)

        rows.append(row(f"{count} tagged", without, TRAINED, SEEDS[:1]))
        rows.append(row(f"{count} tagged, and raw text", with_raw, TRAINED, SEEDS[:1]))
    print_table(["Sentences", "Mean", *TRAINED], rows)


def calibration() -> None:
    """Mean confidence less accuracy, and the mean size of that gap over ten bins of confidence."""

    def gaps(tagger: Tagger, language: str) -> str:
        test = gold(language, "test")
        tagged = tagger.transform(test, language, confidence=True)
        confidences = np.array([*chain(*tagged.confidences)])
        excess = confidences - (np.array([*chain(*tagged.tags)]) == [*chain(*test.tags)])
        by_bin = np.bincount((10 * confidences).astype(int).clip(max=9), excess)
        return f"{100 * excess.mean():+.1f}, {100 * np.abs(by_bin).sum() / len(excess):.1f}"

    english = gaps(with_random("sw", 0, 0), "en")
    rows = [
        [0, *(gaps(with_random(own, 0, 0), own) for own in LANGUAGES), english],
        [20, *(gaps(with_random(own, 20, 0), own) for own in TRAINED), *[""] * 4],
    ]
    print_table(["Tagged sentences", *LANGUAGES, "en"], rows)


def english() -> None:
    """English itself, beside the Swahili Bible."""
    from_lexicon = Tagger().fit(bible("sw"), {"en": gold("en", "train")}, alignments=ALIGNMENTS)
    taggers = {"`--lexicon`": from_lexicon, "`--tagged`": with_random("sw", 0, 0)}
    rows = ([name, accuracy(own, "en"), accuracy(own, "sw")] for name, own in taggers.items())
    print_table(["The treebank as", "en", "sw"], rows)


EXPERIMENTS = {
    own.__name__: own for own in (table, curve, suggested, unaligned, calibration, english)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="+", choices=EXPERIMENTS)
    for name in parser.parse_args().experiments:
        EXPERIMENTS[name]()


if __name__ == "__main__":
    main()
