"""Cross-lingual classification on three benchmarks of short, labelled, unpaired texts.

A linear SVM is trained on one language's topic proportions and tested on the other's.

    python -m experiments.benchmarks.short_texts [BENCHMARK...] [--seeds 3] [--encoder NAME]
"""

import argparse
import gzip
import json
import os
from pathlib import Path

import numpy as np
from sklearn.svm import LinearSVC

from experiments.markdown_table import print_table
from jaxmuto import MuTo

BENCHMARKS = {
    "rakuten-amazon-en-ja": "ja-en.txt.gz",
    "amazon-review-en-zh": "ch_en_dict.dat.gz",
    "ecnews-en-zh": "ch_en_dict.dat.gz",
}


def read_labels(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Each document's label, and whether it is in the training split."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    return np.array([r["label"] for r in records]), np.array(
        [r["split"] == "train" for r in records]
    )


def accuracies(shares: list[np.ndarray], paths: list[Path]) -> np.ndarray:
    """Test accuracy in percent, by the language trained on and the language tested on."""
    labelled = [(own, *read_labels(path)) for own, path in zip(shares, paths, strict=True)]
    classifiers = [LinearSVC().fit(x[train], y[train]) for x, y, train in labelled]
    return 100 * np.array([[c.score(x[~t], y[~t]) for x, y, t in labelled] for c in classifiers])


def row(name: str, seeds: int, encoder: str | None) -> list[object]:
    data = Path(os.environ["JAXMUTO_DATA"])
    paths = {code: data / "topics" / name / f"{code}.jsonl.gz" for code in name.split("-")[-2:]}
    dictionary = data / "dictionaries" / "infoctm" / BENCHMARKS[name]
    figures = []
    for seed in range(seeds):
        prior = {"encoder": encoder} if encoder else {"dictionary": dictionary}
        model = MuTo(tokenized=True, seed=seed, **prior).fit(paths)
        found = accuracies([own.shares for own in model.documents.values()], [*paths.values()])
        figures.append([len(model.matching), found[0, 1], found[1, 0], found.diagonal().mean()])
    pairs, *scores = np.mean(figures, axis=0)
    return [name, round(pairs), *scores]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", nargs="*", default=list(BENCHMARKS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--encoder", help="in place of the benchmark's dictionary")
    arguments = parser.parse_args()
    header = ["Benchmark", "Pairs", "From English", "Into English", "Within a language"]
    print_table(
        header, (row(name, arguments.seeds, arguments.encoder) for name in arguments.benchmarks)
    )


if __name__ == "__main__":
    main()
