"""The commands that serve both models: `demo`, `run`, `export` and `data`."""

import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from jaxmuto.cli.arguments import (
    File,
    OptionalFolder,
    Overwrite,
    Quiet,
    Run,
    UsageError,
    by_language,
    flags,
    validated,
)
from jaxmuto.cli.files import check_files
from jaxmuto.cli.fitting import join
from jaxmuto.cli.terminal import say, show_table
from jaxmuto.cli.topics import show_topics
from jaxmuto.errors import InputError, suggest
from jaxmuto.paths import is_standard_stream
from jaxmuto.runs.config import read_config, read_override
from jaxmuto.runs.grid import check_tasks, run_grid
from jaxmuto.runs.guards import check_writable
from jaxmuto.runs.settings import GridOptions, HostSettings, RunOptions


def demo(*, out: OptionalFolder = None, overwrite: Overwrite = False, quiet: Quiet = False) -> None:
    """Fit both models to synthetic corpora, with no network.

    Parameters
    ----------
    out
        Keep the runs and their reports here.
    """
    if out:
        check_writable(out)
    from jaxmuto.runs.demo import DOCUMENTS, PLANTED_PAIRS, SENTENCES, run_demo
    from jaxmuto.topics.estimator import MuTo

    with tempfile.TemporaryDirectory(prefix="jaxmuto-demo-") as scratch:
        folder = out or Path(scratch)
        scores = run_demo(folder, RunOptions(overwrite=overwrite, quiet=quiet))
        model = MuTo.load(folder / "topics")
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
    if out:
        say(f"Open {out / 'topics/report.html'} and {out / 'tags/report.html'}.")
    else:
        say("Add --out DIR to keep the runs and their reports.")


@flags(GridOptions)
@flags(HostSettings)
def run(
    config: File,
    /,
    *,
    out: OptionalFolder = None,
    overrides: Annotated[list[str] | None, Parameter(name="--set", metavar="KEY=VALUE")] = None,
    only: Annotated[list[str] | None, Parameter(metavar="NAME")] = None,
    dry_run: bool = False,
    **settings: Any,
) -> None:
    """Run one fit or a grid of them from a config file.

    Several workers may run the same command on one folder; no run is computed twice.

    Parameters
    ----------
    config
        The config.
    out
        The folder of the runs.
    overrides
        Override a key of the config; a list makes a grid. May be repeated.
    only
        Run this experiment alone. May be repeated.
    dry_run
        Validate, list the runs, and stop.
    """
    if not out and not dry_run:
        raise UsageError("--out DIR is required; see 'jaxmuto run --help'")
    options = validated(settings, GridOptions)
    changes = dict(map(read_override, overrides or ()))
    tasks = options.part(read_config(config, changes, only or ()))
    check_tasks(tasks)
    if dry_run or not out:
        for folder in tasks:
            say(str((out or Path()) / folder))
        return
    check_writable(out)
    join(settings)
    statuses: list[str] = [own.status for own in run_grid(tasks, out, options, config)]
    done, skipped, taken, failed = map(statuses.count, ("done", "skipped", "elsewhere", "failed"))
    if failed:
        raise InputError(f"{failed} of {len(tasks)} runs failed; the same command retries them")
    others = f", {taken} under way in other workers" if taken else ""
    say(f"{done} done, {skipped} skipped{others}; 'jaxmuto compare {out}' gives the table.")


def export(
    run: Run,
    /,
    *,
    to: Literal["arviz", "pyldavis", "report"],
    out: File,
    language: Annotated[str, Parameter(metavar="LANG")] = "",
    held_out: Annotated[list[str] | None, Parameter(metavar="LANG=PATH")] = None,
    overwrite: Overwrite = False,
    quiet: Quiet = False,
) -> None:
    """Export a run to ArviZ or pyLDAvis, or write its report again.

    Parameters
    ----------
    to
        The draws as netCDF, pyLDAvis's page of the topics, or the report of a saved model.
    out
        The file to write.
    language
        For pyLDAvis: one language's words, not the pairs.
    held_out
        For ArviZ: new text, whose likelihood under each draw is added. May be repeated.
    """
    if language and to != "pyldavis":
        raise UsageError("--language goes with --to pyldavis alone")
    if held_out and to != "arviz":
        raise UsageError("--held-out goes with --to arviz alone")
    if to == "arviz" and is_standard_stream(out):
        raise UsageError("netCDF cannot go to standard output; name a file")
    sources = by_language(held_out or ())
    check_files(sources.values(), out, overwrite=overwrite, run=run)
    from jaxmuto.report.export import write_arviz, write_pyldavis
    from jaxmuto.report.page import write_report
    from jaxmuto.runs.records import load, stored_inputs

    if to == "pyldavis":
        write_pyldavis(load(run), out, language or None)
    elif to == "arviz":
        write_arviz(load(run), out, sources or None)
    else:
        write_report(load(run), out, inputs=stored_inputs(run))


def data(
    *names: Annotated[str, Parameter(name="NAME")], out: OptionalFolder = None, quiet: Quiet = False
) -> None:
    """List or download public corpora and dictionaries.

    Parameters
    ----------
    names
        Data sets to download, or 'all'. None lists them.
    out
        The data folder. Default: $JAXMUTO_DATA.
    """
    from jaxmuto.runs.datasets import DATASETS, data_folder, fetch, missing

    root = out or data_folder()
    if unknown := set(names) - {*DATASETS, "all"}:
        name = min(unknown)
        raise UsageError(f"unknown data set {name!r}; {suggest(name, DATASETS)}")
    if names and root is None:
        raise InputError("set JAXMUTO_DATA to the folder for the data, or give --out")
    for name, dataset in DATASETS.items():
        if names and not {name, "all"} & {*names}:
            continue
        say(f"{name}: {dataset.about}")
        say(f"  licence: {dataset.licence}")
        say(f"  credit: {dataset.credit}")
        if root and names:
            if missing(dataset, root):
                check_writable(root / dataset.folder)
            fetch(dataset, root)
        if root and not missing(dataset, root):
            say(f"  in {root / dataset.folder}")
