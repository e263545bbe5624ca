"""Time every stage through the command line and the Python API, and print a Markdown table.

    python -m experiments.benchmarks.stages [PART...] [--size small|large]

`topics` and `tags`, the default, each run on a small and a large corpus that the code was not tuned
to, with a peer beside each stage that has one. `wikipedia` is a whole default fit beside tomotopy.
`documents`, `copies` and `sentences` run whole fits on inputs made to be big or awkward.
JAXMUTO_DATA must be set.

A command's memory is its process's peak. A Python call's, marked `+`, is the rise over what the
process held before. A ratio above 1 means that the peer took longer.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from experiments.benchmarks import growth, tag_stages, topic_stages
from experiments.benchmarks.stopwatch import Stopwatch, Timings, apart
from experiments.markdown_table import print_table

SIZES = ("small", "large")
SIZED = {"topics": topic_stages.every_stage, "tags": tag_stages.every_stage}
SINGLE = {
    "wikipedia": topic_stages.wikipedia,
    "documents": growth.documents,
    "copies": growth.copies,
    "sentences": growth.sentences,
}


def measure(part: Callable[..., None], *arguments: str) -> Timings:
    with tempfile.TemporaryDirectory() as scratch:
        watch = Stopwatch(Path(scratch))
        part(watch, *arguments)
    return watch.timings


def print_timings(columns: dict[str, Timings]) -> None:
    """A row a stage, with each input's figures side by side. Empty columns are left out."""
    titles = (title for name in columns for title in (name, "Peak GB", "Peer ÷ ours"))
    table = [["Stage", *titles, "Peer"]]
    for stage in next(iter(columns.values())):
        timings = [own[stage] for own in columns.values()]
        table.append([stage, *(cell for own in timings for cell in own.cells()), timings[0].peer])
    filled = [column for column in zip(*table, strict=True) if any(column[1:])]
    header, *rows = zip(*filled, strict=True)
    print_table(header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(SIZED))
    parser.add_argument("--size", choices=SIZES, help="Default: both.")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*SIZED, *SINGLE}:
        parser.error(f"there is no part named {min(unknown)!r}")
    if sized := [SIZED[name] for name in arguments.parts if name in SIZED]:
        columns: dict[str, Timings] = {}
        for size in [arguments.size] if arguments.size else SIZES:
            for part in sized:
                columns.setdefault(f"Seconds, {size}", {}).update(apart(measure, part, size))
        print_timings(columns)
    for name in arguments.parts:
        if name in SINGLE:
            print_timings({"Seconds": apart(measure, SINGLE[name])})


if __name__ == "__main__":
    main()
