"""`jaxmuto compare`."""

from __future__ import annotations

import hashlib
import logging
from argparse import BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING

from jaxmuto.cli.arguments import Action, Parser, path
from jaxmuto.cli.terminal import cell, say, show_table
from jaxmuto.errors import InputError
from jaxmuto.runs.guards import check_output_file

if TYPE_CHECKING:
    from jaxmuto.runs.comparison import Table

logger = logging.getLogger(__name__)

_MOST_VERDICTS = 3


def compare(parser: Parser) -> Action:
    """Tabulate and plot runs, with the spread over seeds."""
    parser.add_argument("folders", metavar="DIR", type=path, nargs="+", help="Folders of runs.")
    parser.add_out(
        "DIR", "Where tables and plots go. Default: a new folder in the first DIR.", required=False
    )
    parser.add_argument(
        "--metric",
        metavar="NAME",
        action="append",
        default=[],
        help="A figure of metrics.json, or a pattern such as 'accuracy_by_language.*'. May be "
        "repeated. Default: the main scores.",
    )
    parser.add_argument(
        "--agreement",
        action=BooleanOptionalAction,
        default=True,
        help="Load the models, and tell how alike those of different seeds are. Default: on.",
    )

    def action(arguments: Namespace) -> None:
        from jaxmuto.runs import comparison

        tables = comparison.compare(
            *arguments.folders, metrics=arguments.metric, agreement=arguments.agreement
        )
        for table in tables:
            _show_comparison(table)
        # Named after its contents, the default folder never replaces another comparison.
        digest = hashlib.sha256(ascii([(own.name, own.rows()) for own in tables]).encode())
        out = arguments.out or arguments.folders[0] / f"comparison-{digest.hexdigest()[:6]}"
        every = bool(arguments.metric)
        try:
            for name in (name for table in tables for name in table.files(every)):
                check_output_file(out / name, [], arguments.overwrite or not arguments.out)
        except InputError as error:
            if arguments.out:
                raise
            logger.warning("%s; name a folder for the plots with --out", error)
            return
        for table in tables:
            table.write(out, every)
        say(f"Tables and plots are in {out}.")

    return action


def _show_comparison(table: Table) -> None:
    def spread(mean: float | None, deviation: float | None) -> str:
        return cell(mean) + ("" if deviation is None else f" ± {cell(float(f'{deviation:.2g}'))}")

    agreements = table.agreements()
    say(f"{table.name}: mean ± standard deviation over seeds")
    say()
    show_table(
        [name.replace("_", " ") for name in (*table.settings, "runs", *table.figures, *agreements)],
        [
            (
                *group.settings.values(),
                len(group.runs),
                *(spread(*group.summary(figure)) for figure in table.figures),
                *map(group.agreements().get, agreements),
            )
            for group in table.groups
        ],
    )
    say()
    for group in table.groups if len(table.groups) <= _MOST_VERDICTS else ():
        if verdict := group.agreement.get("verdict"):
            which = ", ".join(f"{name} = {cell(value)}" for name, value in group.settings.items())
            say(f"{which}: {verdict}" if which else verdict)
            say()
