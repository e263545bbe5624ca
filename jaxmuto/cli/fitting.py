"""What the commands that fit have in common."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from jaxmuto.cli.arguments import Parser, by_language, given, validated
from jaxmuto.cli.terminal import say
from jaxmuto.runs.guards import check_inputs
from jaxmuto.runs.jobs import MODELS, Job
from jaxmuto.runs.settings import HostSettings, RunOptions


def add_run_options(parser: Parser) -> None:
    """The flags for checkpoints and hosts."""
    parser.add_settings(RunOptions)
    parser.add_settings(HostSettings)


def join(arguments: Namespace) -> None:
    """Join the other hosts, if the flags ask for that."""
    hosts = validated(arguments, HostSettings)
    if hosts.distributed or hosts.coordinator:
        from jaxmuto.sampling.hosts import join_hosts

        join_hosts(hosts.coordinator, hosts.hosts, hosts.host)


def add_fit(parser: Parser, model: str, texts: str) -> None:
    """The arguments of a model's `fit`."""
    parser.add_texts(texts)
    parser.add_out("RUN", "The run folder to write.")
    parser.add_settings(MODELS[model].inputs, without=["texts", "synthetic"])
    parser.add_settings(MODELS[model].settings)
    add_run_options(parser)


def job_of(arguments: Namespace, model: str) -> Job:
    """The job that the arguments of `fit` describe."""
    values = given(arguments, MODELS[model].inputs, MODELS[model].settings)
    return Job.create(model, {**values, "texts": by_language(arguments.sources)})


def run_fit(arguments: Namespace, model: str) -> Any:
    """Fit into the run folder. The first host gets the model, and the others None."""
    job, options = job_of(arguments, model), validated(arguments, RunOptions)
    check_inputs(job.paths())
    join(arguments)
    from jaxmuto.runs.runner import Runner
    from jaxmuto.sampling.hosts import is_first_host

    fitted = Runner(options).fit(job, arguments.out)
    return fitted if is_first_host() else None


def conclude(folder: Path) -> dict[str, Any]:
    """Say how the chains agree and where the run is, and return its figures."""
    from jaxmuto.runs.folder import METRICS_FILE, REPORT_FILE, read_json

    metrics = read_json(folder / METRICS_FILE)
    say()
    if verdict := metrics.get("chains", {}).get("verdict"):
        say(verdict)
    say(f"Saved in {folder}; open {folder / REPORT_FILE} to read the report.")
    return metrics
