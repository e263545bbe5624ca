"""`topics effects` on real news, against controls whose truth is known.

    python -m experiments.benchmarks.effects RUN [PLOT]

RUN is a default fit of `topics/african-news`. A random column's intervals should miss zero one time
in twenty. The planted column is 1 for 70% of the sports articles and 30% of the others, so its true
effect follows from the two groups' mean proportions.
"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import jaxmuto
from jaxmuto.text.documents import read_documents
from jaxmuto.topics.effects.estimation import estimate_effects, uncertain_proportions
from jaxmuto.topics.effects.regression import regress

COLUMNS, DOCUMENTS = 400, 2000


def main(run: str, plot: str | None = None) -> None:
    model, random = jaxmuto.load(run), np.random.default_rng(0)
    news = Path(os.environ["JAXMUTO_DATA"]) / "topics/african-news"
    paths = {label: news / f"{label}.jsonl.gz" for label in model.languages[:2]}
    started = time.perf_counter(), time.process_time()
    effects = estimate_effects(model, paths, "language + label")
    wall, processor = time.perf_counter() - started[0], time.process_time() - started[1]
    print(f"{effects.documents:,} documents: {wall:.1f} s, {processor:.1f} s of processor time")
    if plot:
        effects.plot().savefig(plot)

    whole = {label: read_documents(path, model.reading()) for label, path in paths.items()}
    starts = {
        label: replace(own, texts=[" ".join(text.split()[:40]) for text in own.texts])
        for label, own in whole.items()
    }
    sport = np.concatenate([np.array(own.metadata["label"]) == "sports" for own in whole.values()])
    for length, documents in (("whole articles", whole), ("first 40 words", starts)):
        parts = [uncertain_proportions(model, own, label) for label, own in documents.items()]
        proportions, variances, _ = map(np.concatenate, zip(*parts, strict=True))

        def fit(column, rows=slice(None), tables=(proportions, variances)):
            design = np.column_stack([np.ones(len(column)), column])
            return [own[:, 1] for own in regress(design, *(own[rows] for own in tables))]

        size = len(sport)
        for kind, draw in {
            "normal": random.normal,
            "half and half": lambda size: random.random(size) < 0.5,
            "one in ten": lambda size: random.random(size) < 0.1,
            "one in a hundred": lambda size: random.random(size) < 0.01,
        }.items():
            fits = np.array([fit(draw(size=size)) for _ in range(COLUMNS)])
            print(f"{length}, {kind}: {np.mean(abs(fits[:, 0]) > fits[:, 1]):.1%} miss zero")

        chance = np.where(sport, 0.7, 0.3)
        truth = np.subtract(*(np.average(proportions, 0, own) for own in (chance, 1 - chance)))
        rows = random.integers(size, size=(COLUMNS, DOCUMENTS))
        fits = np.array([fit(random.random(DOCUMENTS) < chance[own], own) for own in rows])
        estimate, margin, top = fits[:, 0], fits[:, 1], truth.argmax()
        print(
            f"{length}, planted: truth {truth[top]:.4f}, estimate {estimate[:, top].mean():.4f}, "
            f"found in {np.mean(estimate[:, top] > margin[:, top]):.0%}; "
            f"{np.mean(abs(estimate - truth) < margin):.1%} of all intervals cover the truth"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
