"""The files of the commands that write one file: checked first, and written last."""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from jaxmuto.cli.terminal import show_table
from jaxmuto.runs.guards import check_inputs, check_output_file


def check_files(arguments: Namespace, inputs: Iterable[Path], also: Sequence[Path] = ()) -> None:
    """Check a command's inputs, and the files that `--out` and `also` name, before it computes."""
    inputs = list(inputs)
    check_inputs(inputs)
    if "run" in arguments:
        from jaxmuto.storage import MODEL_FILE

        inputs.append(arguments.run / MODEL_FILE)
    for output in filter(None, [arguments.out, *also]):
        check_output_file(output, inputs, arguments.overwrite)


def show_figures(arguments: Namespace, figures: dict[str, Any]) -> None:
    """Print figures that come as `NAME` and `NAME_by_language`, and write them to `--out`."""
    from jaxmuto.runs.records import write_json

    each = {name: figures[key] for name in figures if (key := f"{name}_by_language") in figures}
    languages = list(dict.fromkeys(language for own in each.values() for language in own))
    show_table(
        ["figure", "all", *languages],
        [(name, figures[name], *map(own.get, languages)) for name, own in each.items()],
    )
    if arguments.out:
        write_json(arguments.out, figures)


def deliver(arguments: Namespace, header: list[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a table to `--out`, or else print it."""
    from jaxmuto.text.tables import write_table

    if arguments.out:
        write_table(arguments.out, header, rows)
    else:
        show_table(header, rows)
