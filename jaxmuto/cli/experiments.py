"""The commands that serve both models: `demo`, `run`, `compare`, `export` and `data`."""

from __future__ import annotations

import hashlib
import logging
import tempfile
from argparse import BooleanOptionalAction, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from jaxmuto.cli.arguments import Action, Parser, UsageError, path, validated
from jaxmuto.cli.common import add_run_options, check_files, join
from jaxmuto.cli.terminal import cell, say, show_table
from jaxmuto.cli.topics import show_topics
from jaxmuto.errors import InputError, suggest
from jaxmuto.runs.config import read_config, read_override
from jaxmuto.runs.grid import check_cells, run_cells
from jaxmuto.runs.guards import check_output_file, check_writable
from jaxmuto.runs.settings import RunOptions

if TYPE_CHECKING:
    from jaxmuto.runs.comparison import Table

logger = logging.getLogger(__name__)

_MOST_VERDICTS = 3


def demo(parser: Parser) -> Action:
    """Fit both models to synthetic corpora, with no network."""
    parser.add_out("DIR", "Keep the runs and their reports here.", required=False)

    def action(arguments: Namespace) -> None:
        from jaxmuto.runs.demo import DOCUMENTS, PLANTED_PAIRS, SENTENCES, run_demo
        from jaxmuto.topics.estimator import MuTo

        with tempfile.TemporaryDirectory(prefix="jaxmuto-demo-") as scratch:
            out = arguments.out or Path(scratch)
            scores = run_demo(out, validated(arguments, RunOptions))
            model = MuTo.load(out / "topics")
        say(f"MuTo, on a synthetic corpus of {DOCUMENTS} unaligned documents a language:")
        say()
        show_topics(model, range(len(model.topics)), 4)
        say()
        found = scores["topics"]["planted_pairs_found"]
        say(f"With no dictionary, it recovered {found:.0f}% of the {PLANTED_PAIRS} planted pairs.")
        say()
        say(f"The tagger, on {SENTENCES} synthetic sentences in invented languages (accuracy, %):")
        say()
        tagger, baseline = (scores[n]["accuracy_by_language"] for n in ("tags", "tags-baseline"))
        show_table(
            ["language", "multilingual tagger", "lexicon alone, unknown words as nouns"],
            [(name, f"{tagger[name]:.1f}", f"{baseline[name]:.1f}") for name in tagger],
        )
        say()
        if arguments.out:
            say(f"Open {out / 'topics/report.html'} and {out / 'tags/report.html'}.")
        else:
            say("Add --out DIR to keep the runs and their reports.")

    return action


def run(parser: Parser) -> Action:
    """Run one fit or a grid of them from a config file."""
    parser.add_argument("config", metavar="CONFIG.toml", type=path, help="The config.")
    parser.add_argument("--out", metavar="DIR", type=path, help="The folder of the runs.")
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="Replace finished runs whose settings or inputs have changed.",
    )
    parser.add_argument(
        "--set",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="Override a key of the config; a list makes a grid. May be repeated.",
    )
    parser.add_argument(
        "--only",
        metavar="NAME",
        action="append",
        default=[],
        help="Run this experiment alone. May be repeated.",
    )
    parser.add_argument("--dry-run", action="store_true", help="Validate, list the runs, and stop.")
    add_run_options(parser)

    def action(arguments: Namespace) -> None:
        if not arguments.out and not arguments.dry_run:
            raise UsageError("--out DIR is required; see 'jaxmuto run --help'")
        options = validated(arguments, RunOptions)
        overrides = dict(map(read_override, arguments.set))
        cells = read_config(arguments.config, overrides, arguments.only)
        check_cells(cells)
        if arguments.dry_run:
            for own in cells:
                say(str((arguments.out or Path()) / own.folder))
            return
        check_writable(arguments.out)
        join(arguments)
        statuses: list[str] = [own.status for own in run_cells(cells, arguments.out, options)]
        done, skipped, failed = map(statuses.count, ("done", "skipped", "failed"))
        if failed:
            raise InputError(f"{failed} of {len(cells)} runs failed; the same command retries them")
        say(f"{done} done, {skipped} skipped; 'jaxmuto compare {arguments.out}' gives the table.")

    return action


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


def export(parser: Parser) -> Action:
    """Export a run to ArviZ or pyLDAvis, or write its report again."""
    parser.add_run()
    parser.add_argument(
        "--to",
        required=True,
        choices=["arviz", "pyldavis", "report"],
        help="The traces as netCDF, pyLDAvis's page of the topics, or the report of a saved model.",
    )
    parser.add_out("FILE", "The file to write.")
    parser.add_argument(
        "--language", metavar="LANG", help="For pyLDAvis: one language's words, not the pairs."
    )

    def action(arguments: Namespace) -> None:
        if arguments.language and arguments.to != "pyldavis":
            raise UsageError("--language goes with --to pyldavis alone")
        check_files(arguments, [])
        from jaxmuto.report.export import write_arviz, write_pyldavis
        from jaxmuto.report.page import write_report
        from jaxmuto.runs.records import load

        model = load(arguments.run)
        if arguments.to == "pyldavis":
            write_pyldavis(model, arguments.out, arguments.language)
        else:
            (write_arviz if arguments.to == "arviz" else write_report)(model, arguments.out)

    return action


def data(parser: Parser) -> Action:
    """List or download public corpora and dictionaries."""
    parser.add_argument(
        "names", metavar="NAME", nargs="*", help="Data sets to download, or 'all'. None lists them."
    )
    parser.add_argument(
        "--out", metavar="DIR", type=path, help="The data folder. Default: $JAXMUTO_DATA."
    )

    def action(arguments: Namespace) -> None:
        from jaxmuto.runs.datasets import DATASETS, data_folder, fetch, missing

        root = arguments.out or data_folder()
        for name in sorted(set(arguments.names) - {*DATASETS, "all"}):
            raise UsageError(f"unknown data set {name!r}; {suggest(name, DATASETS)}")
        if arguments.names and root is None:
            raise InputError("set JAXMUTO_DATA to the folder for the data, or give --out")
        for name, dataset in DATASETS.items():
            if arguments.names and not {name, "all"} & {*arguments.names}:
                continue
            say(f"{name}: {dataset.about}")
            say(f"  licence: {dataset.licence}")
            say(f"  credit: {dataset.credit}")
            if root and arguments.names:
                if missing(dataset, root):
                    check_writable(root / dataset.folder)
                fetch(dataset, root)
            if root and not missing(dataset, root):
                say(f"  in {root / dataset.folder}")

    return action
