"""The tables and the figure of the superlingual talk, from the runs of `configs/tags-1984.toml`.

Run as `python -m experiments.papers.tagger RUNS`. The figure goes to `RUNS/languages.png`.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from experiments.markdown_table import print_table
from jaxmuto import Tagger

# A column's variant and figure.
COLUMNS = {
    "Plain monolingual": ("plain", "accuracy"),
    "Bilingual average": ("bilingual", "accuracy"),
    "Bilingual oracle": ("bilingual", "oracle_accuracy"),
    "Bilingual voting": ("bilingual", "voting_accuracy"),
    "`paper`": ("paper", "accuracy"),
    "`monolingual`": ("monolingual", "accuracy"),
    "`product`": ("default", "accuracy"),
}
SHOWN_VALUES = 14


def metrics(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "metrics.json").read_text(encoding="utf-8"))


def lexicon_run(runs: Path, words: str, variant: str) -> Path:
    return runs / "lexicons" / f"words-{words}_variant-{variant}"


def lexicons(runs: Path) -> None:
    def figures(words: str, suffix: str = "") -> list[Any]:
        return [
            metrics(lexicon_run(runs, words, variant))["score"][figure + suffix]
            for variant, figure in COLUMNS.values()
        ]

    print_table(["Lexicon", *COLUMNS], ([w, *figures(w)] for w in ("full", "above-5", "above-10")))
    columns = figures("above-5", "_by_language")
    print_table(
        ["Language", *COLUMNS], ([name, *(c[name] for c in columns)] for name in columns[0])
    )


def adding_languages(runs: Path) -> None:
    figure = Figure(figsize=(8, 3), layout="constrained")
    axes = figure.subplots(1, 2)
    sizes, columns = (1, 2, 4, 8), []
    for method, alone, all_eight in (
        ("paper", "plain", "paper"),
        ("product", "monolingual", "default"),
    ):
        folders = [
            lexicon_run(runs, "above-5", all_eight),
            *runs.glob(f"languages/method-{method}_*"),
        ]
        fits = list(map(metrics, folders))
        by_size = [[fit for fit in fits if len(fit["languages"]) == size] for size in sizes[1:]]
        accuracy = [metrics(lexicon_run(runs, "above-5", alone))["score"]["accuracy"]]
        accuracy += [np.mean([fit["score"]["accuracy"] for fit in own]) for own in by_size]
        values = [np.mean([fit["superlingual_values"] for fit in own]) for own in by_size]
        axes[0].plot(sizes, accuracy, "o-", label=method)
        axes[1].plot(sizes[1:], values, "o-")
        columns += [accuracy, ["", *values]]
    for axis, label in zip(axes, ("Accuracy (%)", "Superlingual values in use"), strict=True):
        axis.set(xlabel="Languages", ylabel=label, xticks=sizes)
    axes[0].legend()
    figure.savefig(runs / "languages.png", dpi=150)
    header = ["Languages", "`paper`", "Its values", "`product`", "Its values"]
    print_table(header, zip(sizes, *columns, strict=True))


def meanings(runs: Path) -> None:
    """The commonest values of the paper's model, with each language's commonest tag."""
    tagger = Tagger.load(lexicon_run(runs, "above-5", "paper"))
    shares, usage = tagger.superlingual[0], tagger.superlingual_usage[0]
    rows = (
        [value, usage[value], *(f"{tagger.tags[x.argmax()]} {x.max():.2f}" for x in shares[value])]
        for value in np.argsort(-usage)[:SHOWN_VALUES]
    )
    print_table(["Value", "Sets", *tagger.languages], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    runs = parser.parse_args().runs
    lexicons(runs)
    adding_languages(runs)
    meanings(runs)
