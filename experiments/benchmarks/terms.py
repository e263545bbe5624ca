"""Seconds and memory from raw documents to counts, on copies of the Wikipedia articles.

    python -m experiments.benchmarks.terms [--copies 1 20 65]

65 copies hold 100 million terms. JAXMUTO_DATA must be set.
"""

import argparse
from pathlib import Path

from experiments.benchmarks.stopwatch import DATA, Stopwatch, apart
from experiments.markdown_table import print_table
from jaxmuto.text.documents import Documents, read_documents
from jaxmuto.text.learning import learn_terms
from jaxmuto.text.settings import TextSettings

SETTINGS = TextSettings()


def row(copies: int) -> list[str]:
    documents = {}
    for label in ("en", "de"):
        own = read_documents(DATA / f"topics/wikipedia-de-en/{label}.jsonl.gz", SETTINGS)
        documents[label] = Documents(own.ids * copies, own.texts * copies)
    watch = Stopwatch(Path())
    learnt = watch.call("terms", lambda: learn_terms(documents.items(), SETTINGS))
    corpora = [own.corpus for own in learnt.values()]
    watch.call("counts", lambda: [c.restrict(c.commonest(2500)).counts() for c in corpora])
    cells = [cell for timing in watch.timings.values() for cell in timing.cells()[:2]]
    return [f"{copies}", f"{sum(len(c.words) for c in corpora) / 1e6:.1f}", *cells]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 20, 65])
    header = ["Copies", "Million terms", "Text to terms, s", "GB", "Terms to counts, s", "GB"]
    print_table(header, [apart(row, copies) for copies in parser.parse_args().copies])
