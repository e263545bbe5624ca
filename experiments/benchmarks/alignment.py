"""The word aligner: `accuracy` on gold links beside eflomal, or `speed` on the 28 pairs of 1984.

Run as `python -m experiments.benchmarks.alignment accuracy`, with JAXMUTO_DATA set.
"""

import argparse
import os
import re
import tempfile
import time
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import numpy as np

from jaxmuto.sampling.devices import device_mesh
from jaxmuto.tagging.alignment.pairs import Links, align_all, align_pair
from jaxmuto.tagging.alignment.scores import AlignmentScores, alignment_scores
from jaxmuto.tagging.alignment.sets import aligned_sets
from jaxmuto.tagging.alignment.settings import AlignSettings
from jaxmuto.text.files import read_lines
from jaxmuto.text.links import read_links
from jaxmuto.text.parallel import ParallelText, Sentence, read_parallel, read_parallel_tags

HEADLINE = ["bg", "et", "hu", "sl"]
OTHERS = ["da", "es", "it", "nl", "pt", "ru"]
ORWELL = ["bg", "cs", "en", "et", "hu", "ro", "sl", "sr"]

Aligner = Callable[[list[Sentence], list[Sentence]], Links]


def ours(first: list[Sentence], second: list[Sentence]) -> Links:
    return align_pair(first, second, AlignSettings())


def eflomal_on_prefixes(first: list[Sentence], second: list[Sentence]) -> Links:
    """eflomal on 4-character prefixes, with its two directions intersected."""
    import eflomal

    sides = first, second
    lines = [[" ".join("_".join(word.split()) for word in s) for s in side] for side in sides]
    lengths = [list(map(len, side)) for side in sides]
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{direction}" for direction in ("forward", "reverse")]
        eflomal.Aligner(source_prefix_len=4, target_prefix_len=4).align(*lines, *paths)
        both = np.concatenate([read_links(path, *lengths) for path in paths])
    links, counts = np.unique(both, axis=0, return_counts=True)
    return links[counts == 2]


def gold_scores(aligner: Aligner, scored: Path, *unscored: Path) -> AlignmentScores:
    """Train on the text of all the files, and score on the gold links of the first."""
    gold = [line.split("\t") for line in read_lines(scored, "utf-8")]
    rows = gold + [line.split("\t") for path in unscored for line in read_lines(path, "utf-8")]
    links = aligner(*([row[side].split() for row in rows] for side in range(2)))
    sure, possible = (
        [
            (sentence, int(i), int(j))
            for sentence, row in enumerate(gold)
            for i, j in re.findall(rf"(\d+)[{mark}](\d+)", row[2])
        ]
        for mark in "-?"
    )
    return alignment_scores(links[links[:, 0] < len(gold)], sure, possible)


def xl_wa(data: Path, language: str) -> list[Path]:
    folder = data / "tagging/gold-align/xl-wa"
    return [folder / f"en-{language}.{part}.tsv.gz" for part in ("test", "dev", "silver-train")]


def accuracy(data: Path) -> None:
    corpora = {f"XL-WA en-{language}": xl_wa(data, language) for language in HEADLINE + OTHERS}
    for pair in ("en-fr", "ro-en"):
        corpora[f"WPT 2003 {pair}"] = [data / f"tagging/gold-align/wpt03/{pair}.tsv.gz"]
    print("| Corpus | Error rate | Precision | Recall | eflomal's error rate |")
    print("|---|---|---|---|---|")
    rows = []

    def show(name: str, figures: np.ndarray) -> None:
        print(f"| {name} |", *(f"{100 * figure:.1f} |" for figure in figures), flush=True)

    for name, paths in corpora.items():
        peer = gold_scores(eflomal_on_prefixes, *paths).error_rate
        rows.append(np.array([*gold_scores(ours, *paths), peer]))
        show(name, rows[-1])
        if len(rows) == len(HEADLINE):
            show("Mean of these four", np.mean(rows, axis=0))


def speed(data: Path) -> None:
    folder = data / "tagging/multext-east/parallel"
    paths = {language: folder / f"{language}.conllu.gz" for language in ORWELL}
    whole = read_parallel(paths, AlignSettings())
    training = slice(len(whole.ids) * 3 // 4)
    sentences = {language: own[training] for language, own in whole.sentences.items()}
    text = ParallelText(whole.ids[training], sentences)
    tags = [
        np.array([tag for sentence in own[training] for tag in sentence])
        for own in read_parallel_tags(paths, AlignSettings()).sentences.values()
    ]

    def pair_by_pair() -> dict[tuple[str, str], Links]:
        return {(a, b): ours(sentences[a], sentences[b]) for a, b in combinations(ORWELL, 2)}

    runs = {
        "`align_all`, compiling included": lambda: align_all(text, device_mesh()),
        "`align_pair` 28 times at its defaults, already compiled": pair_by_pair,
    }
    print("| Aligner | Seconds | Seconds for sets | Tokens in a set | Same tag within a set |")
    print("|---|---|---|---|---|")
    for name, run in runs.items():
        started = time.perf_counter()
        links = run()
        aligned = time.perf_counter()
        sets = aligned_sets(text, links)
        gathered = time.perf_counter()
        same = np.concatenate(
            [
                (tags[a][sets[:, a]] == tags[b][sets[:, b]])[(sets[:, [a, b]] >= 0).all(axis=1)]
                for a, b in combinations(range(len(ORWELL)), 2)
            ]
        )
        print(
            f"| {name} | {aligned - started:.1f} | {gathered - aligned:.1f} |",
            f"{(sets >= 0).sum() / sum(map(len, tags)):.1%} | {same.mean():.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    benchmarks = {"accuracy": accuracy, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    benchmarks[parser.parse_args().benchmark](Path(os.environ["JAXMUTO_DATA"]))
