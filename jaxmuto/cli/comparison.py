"""`jaxmuto compare`."""

import hashlib
import logging
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from jaxmuto.cli.arguments import OptionalFolder, Overwrite, Quiet, path, required
from jaxmuto.cli.terminal import cell, say, show_table
from jaxmuto.errors import InputError
from jaxmuto.runs.guards import check_output_file, check_writable

if TYPE_CHECKING:
    from jaxmuto.runs.comparison.table import ComparisonTable

logger = logging.getLogger(__name__)

_MOST_VERDICTS = 3


def compare(
    *folders: Annotated[str, Parameter(name="DIR")],
    out: OptionalFolder = None,
    metric: Annotated[list[str] | None, Parameter(metavar="NAME")] = None,
    baseline: Annotated[str, Parameter(metavar="KEY=VALUE")] = "",
    agreement: Annotated[bool, Parameter(negative_bool="no-")] = True,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
) -> None:
    """Tabulate and plot runs, with the spread over seeds.

    Parameters
    ----------
    folders
        Folders of runs.
    out
        Where the TSV and LaTeX tables and the PNG and PDF plots go. Default: a new folder in the
        first DIR.
    metric
        A number of metrics.json, or a pattern such as 'accuracy_by_language.*'. May be repeated.
        Default: the main scores.
    baseline
        Also give each row's paired difference from this one, such as method=paper.
    agreement
        Load the models, and tell how alike those of different seeds are. Default: on.
    """
    required(folders, "DIR")
    if out:
        check_writable(out)
    from jaxmuto.runs.comparison.compare import compare

    paths, every = list(map(path, folders)), bool(metric)
    tables = compare(*paths, metrics=metric or (), agreement=agreement, baseline=baseline or None)
    for table in tables:
        _show(table, baseline)
    # Named after its contents, the default folder never replaces another comparison.
    contents = ascii([(own.name, own.rows(), own.differences()) for own in tables])
    folder = out or paths[0] / f"comparison-{hashlib.sha256(contents.encode()).hexdigest()[:6]}"
    try:
        for name in (name for table in tables for name in table.writers(every)):
            check_output_file(folder / name, [], overwrite or not out)
    except InputError as error:
        if out:
            raise
        logger.warning("%s; name a folder for the plots with --out", error)
        return
    for table in tables:
        table.write(folder, every)
    say(f"Tables and plots are in {folder}.")


def _show(table: "ComparisonTable", baseline: str) -> None:
    say(f"{table.name}: mean ± standard deviation over seeds")
    say()
    show_table(*table.cells())
    say()
    if table.contrasts:
        say(f"{table.name}: difference from {baseline}, paired by seed [95% interval]")
        say()
        show_table(*table.difference_cells())
        say()
    for group in table.groups if len(table.groups) <= _MOST_VERDICTS else ():
        if verdict := group.agreement.get("verdict"):
            which = ", ".join(f"{name} = {cell(value)}" for name, value in group.settings.items())
            say(f"{which}: {verdict}" if which else verdict)
            say()
