"""Redraw the tables and figures of the MuTo paper from the runs of `configs/topics-paper.toml`.

    python -m experiments.papers.muto RUNS [--figures FOLDER]

The tables are printed as Markdown. Figures 2 and 3 are written as PNG files.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import jaxmuto
from experiments.markdown_table import print_table

CORPORA = {"europarl": "Europarl", "wikipedia": "Wikipedia"}
VARIANTS = {
    "union": "LDA, union",
    "intersection": "LDA, intersection",
    "none": "No prior",
    "edit-only": "Edit distance, prior only",
    "edit": "Edit distance, learned",
    "mcca-only": "MCCA, prior only",
    "mcca": "MCCA, learned",
    "pmi-only": "PMI, prior only",
    "pmi": "PMI, learned",
    "dictionary-only": "Dictionary, prior only",
    "dictionary": "Dictionary, learned",
}
# The dictionary is the gold standard, and LDA matches nothing, so neither has an accuracy.
TRANSLATORS = [name for name in VARIANTS if name.split("-")[0] in ("none", "edit", "mcca", "pmi")]
TOPICS = (5, 10, 25, 50)
SHOWN_WORDS = 8

Cells = dict[tuple[str, str, int], dict[str, Any]]


def table_1(model: jaxmuto.MuTo) -> None:
    """Each LDA topic with the share of its tokens that are English."""
    english, german = (own.word_topics.sum(axis=0) for own in model.fitted.languages.values())
    rows = [
        (
            topic,
            f"{100 * share:.0f}%",
            " ".join(max(p) for p, _ in model.top_pairs(topic, SHOWN_WORDS)),
        )
        for topic, share in enumerate(english / (english + german))
    ]
    print_table(["Topic", "English tokens", "Top words"], rows, "Table 1")


def pair_table(title: str, model: jaxmuto.MuTo, topics: int) -> None:
    """The top pairs of topics taken at even steps from the largest to the smallest."""
    rows = [
        (topic, " ".join(":".join(pair) for pair, _ in model.top_pairs(topic, SHOWN_WORDS)))
        for topic in range(0, len(model.topics), len(model.topics) // topics)
    ]
    print_table(["Topic", "Top pairs"], rows, title)


def score_table(cells: Cells) -> None:
    """Every variant at the largest number of topics."""
    figures = {"translation_accuracy": "accuracy", "misranked": "misranked", "top1": "top-1"}
    columns = [(corpus, figure) for corpus in CORPORA for figure in figures]
    rows = [
        [label]
        + [
            f"{cells[corpus, variant, TOPICS[-1]][figure]:.1f}"
            if variant in TRANSLATORS or figure != "translation_accuracy"
            else ""
            for corpus, figure in columns
        ]
        for variant, label in VARIANTS.items()
    ]
    header = ["", *(f"{CORPORA[corpus]}, {figures[figure]}" for corpus, figure in columns)]
    print_table(header, rows, f"At {TOPICS[-1]} topics")


def learning_table(cells: Cells) -> None:
    """In how many of the settings the learned matching beats its prior."""
    rows = []
    for prior in ("edit", "mcca", "pmi", "dictionary"):
        both = [(cells[c, prior, k], cells[c, f"{prior}-only", k]) for c in CORPORA for k in TOPICS]
        right = sum(a["translation_accuracy"] > b["translation_accuracy"] for a, b in both)
        ranked = sum(a["misranked"] < b["misranked"] for a, b in both)
        accurate = f"{right} of {len(both)}" if prior in TRANSLATORS else ""
        rows.append([prior, accurate, f"{ranked} of {len(both)}"])
    print_table(["Prior", "More accurate", "Fewer misranked"], rows, "Learned against prior only")


def draw(cells: Cells, variants: Sequence[str], figure: str, label: str, path: Path) -> None:
    """A group of bars for each variant, as in the paper."""
    page = Figure(figsize=(9, 1.2 + 0.42 * len(variants)), layout="constrained")
    panels = page.subplots(1, len(CORPORA), sharex=True, sharey=True)
    places = np.arange(len(variants))
    for axes, (corpus, title) in zip(panels, CORPORA.items(), strict=True):
        for number, topics in enumerate(TOPICS):
            values = [cells[corpus, variant, topics][figure] for variant in variants]
            colour = ("#c6dbef", "#6baed6", "#2171b5", "#08306b")[number]
            axes.barh(
                places + 0.2 * number - 0.3, values, 0.2, color=colour, label=f"{topics} topics"
            )
        axes.set(title=title, xlabel=label, axisbelow=True)
        axes.grid(axis="x", color="0.9")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(places, [VARIANTS[variant] for variant in variants])
    panels[0].invert_yaxis()
    page.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    page.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--figures", type=Path, help="Default: the folder of the runs.")
    arguments = parser.parse_args()
    grid, tables = (
        jaxmuto.compare(arguments.runs / name, agreement=False)[0] for name in ("figures", "tables")
    )
    cells = {(row["corpus"], row["variant"], row["topics"]): row for row in grid.rows()}
    lda = {"corpus": "europarl", "variant": "union", "topics": 10}
    union = next(group for group in grid.groups if group.settings == lda)
    table_1(jaxmuto.MuTo.load(union.runs[0].folder))
    by_prior = {group.settings["prior"]: group.runs[0].folder for group in tables.groups}
    pair_table("Table 2", jaxmuto.MuTo.load(by_prior["edit"]), 5)
    pair_table("Table 3", jaxmuto.MuTo.load(by_prior["none"]), 2)
    score_table(cells)
    learning_table(cells)

    folder = arguments.figures or arguments.runs
    folder.mkdir(parents=True, exist_ok=True)
    accuracy = "translation_accuracy", "Pairs that are translations (%)"
    draw(cells, TRANSLATORS, *accuracy, folder / "muto-figure-2.png")
    misranked = "misranked", "Misranked documents (%; chance is 50)"
    draw(cells, list(VARIANTS), *misranked, folder / "muto-figure-3.png")


if __name__ == "__main__":
    main()
