"""The commands that serve both models: `demo`, `run`, `export` and `data`."""

import tempfile
from argparse import Namespace
from pathlib import Path

from jaxmuto.cli.arguments import Action, Parser, UsageError, path, validated
from jaxmuto.cli.files import check_files
from jaxmuto.cli.fitting import add_run_options, join
from jaxmuto.cli.terminal import say, show_table
from jaxmuto.cli.topics import show_topics
from jaxmuto.errors import InputError, suggest
from jaxmuto.runs.config import read_config, read_override
from jaxmuto.runs.grid import check_cells, run_cells
from jaxmuto.runs.guards import check_writable
from jaxmuto.runs.settings import RunOptions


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
        outcomes = run_cells(cells, arguments.out, options, arguments.config)
        statuses: list[str] = [own.status for own in outcomes]
        done, skipped, failed = map(statuses.count, ("done", "skipped", "failed"))
        if failed:
            raise InputError(f"{failed} of {len(cells)} runs failed; the same command retries them")
        say(f"{done} done, {skipped} skipped; 'jaxmuto compare {arguments.out}' gives the table.")

    return action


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
        if unknown := set(arguments.names) - {*DATASETS, "all"}:
            name = min(unknown)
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
