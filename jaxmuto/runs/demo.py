"""Both models on synthetic corpora, with no network and no outside file."""

from pathlib import Path
from typing import Any

from jaxmuto.runs.config import read_config
from jaxmuto.runs.folder import METRICS_FILE, read_json
from jaxmuto.runs.grid import run_grid
from jaxmuto.runs.settings import RunOptions

DOCUMENTS, PLANTED_PAIRS, SENTENCES = 300, 96, 400
CONFIG = {
    "experiments": [
        {
            "name": "topics",
            "model": "topics",
            "synthetic": DOCUMENTS,
            "tokenized": True,
            "topics": 8,
            "pairs": PLANTED_PAIRS,
            "chains": 2,
        },
        {"name": "tags", "model": "tags", "synthetic": SENTENCES, "score": {}},
        {
            "name": "tags-baseline",
            "model": "tags",
            "synthetic": SENTENCES,
            "score": {"reference": "noun"},
        },
    ]
}


def run_demo(out: Path, options: RunOptions) -> dict[str, dict[str, Any]]:
    """Fit into subfolders of `out`, and return each run's scores."""
    outcomes = run_grid(read_config(CONFIG), out, options)
    for outcome in outcomes:
        if outcome.error:
            raise outcome.error
    return {own.folder.name: read_json(own.folder / METRICS_FILE)["score"] for own in outcomes}
