"""The files of the commands that write one file: checked first, and written last."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from jaxmuto.cli.arguments import UsageError
from jaxmuto.cli.terminal import say, show_table
from jaxmuto.inputs import check_read_once
from jaxmuto.paths import is_standard_stream
from jaxmuto.runs.guards import check_inputs, check_output_file

logger = logging.getLogger(__name__)


def check_files(
    inputs: Iterable[Path], *outputs: Path | None, overwrite: bool, run: Path | None = None
) -> None:
    """Check a command's inputs, its model and the files that it will write, before it computes."""
    inputs, wanted = list(inputs), list(filter(None, outputs))
    check_read_once(inputs)
    check_inputs(inputs)
    if len({own.resolve() for own in wanted}) < len(wanted):
        raise UsageError("two of the outputs name the same file")
    if run is not None:
        from jaxmuto.storage import MODEL_FILE

        inputs.append(run if run.is_file() else run / MODEL_FILE)
    for output in wanted:
        check_output_file(output, inputs, overwrite)


def say_beside(out: Path, text: str) -> None:
    """Print a line about a file that was written, but never into that file."""
    (logger.info if is_standard_stream(out) else say)(text)


def show_metrics(metrics: dict[str, Any], out: Path | None) -> None:
    """Print metrics that come as `NAME` and `NAME_by_language`, and write them to `out`."""
    from jaxmuto.runs.records import write_json

    each = {name: metrics[key] for name in metrics if (key := f"{name}_by_language") in metrics}
    languages = list(dict.fromkeys(language for own in each.values() for language in own))
    if not (out and is_standard_stream(out)):
        show_table(
            ["metric", "all", *languages],
            [(name, metrics[name], *map(own.get, languages)) for name, own in each.items()],
        )
    if out:
        write_json(out, metrics)


def deliver(header: list[str], rows: Iterable[Sequence[Any]], out: Path | None) -> None:
    """Write a table to `out`, or else print it."""
    from jaxmuto.text.tables import write_table

    if out:
        write_table(out, header, rows)
    else:
        show_table(header, rows)
