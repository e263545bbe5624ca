"""What the commands that fit have in common."""

from pathlib import Path
from typing import Any

from jaxmuto.cli.arguments import Command, Flags, flags, given, validated
from jaxmuto.cli.terminal import say
from jaxmuto.runs.guards import check_inputs
from jaxmuto.runs.settings import HostSettings, RunOptions
from jaxmuto.task import Task


def fit_flags(task: type[Task]) -> Any:
    """Give a model's `fit` command the flags of its inputs, its settings and the run."""

    def add(command: Command) -> Command:
        for declared in (HostSettings, RunOptions, task.settings_class):
            command = flags(declared)(command)
        return flags(task.inputs_class, without=["texts", "table", "synthetic"])(command)

    return add


def join(typed: Flags) -> None:
    """Join the other hosts, if the flags ask for that."""
    hosts = validated(typed, HostSettings)
    if hosts.distributed or hosts.coordinator:
        from jaxmuto.sampling.hosts import join_hosts

        join_hosts(hosts.coordinator, hosts.hosts, hosts.host)


def task_of(kind: type[Task], typed: Flags, **texts: Any) -> Task:
    """The task that the arguments of `fit` describe."""
    return kind.create(given(typed, kind.inputs_class, kind.settings_class) | texts)


def run_fit(task: Task, out: Path, typed: Flags) -> Any:
    """Fit into the run folder. The first host gets the model, and the others None."""
    options = validated(typed, RunOptions)
    check_inputs(task.paths())
    join(typed)
    from jaxmuto.runs.running import fit_into
    from jaxmuto.sampling.hosts import is_first_host

    fitted = fit_into(task, out, options)
    return fitted if is_first_host() else None


def conclude(folder: Path) -> None:
    """Say how the chains agree and where the run is."""
    from jaxmuto.runs.folder import METRICS_FILE, REPORT_FILE, read_json

    say()
    for line in read_json(folder / METRICS_FILE).get("chains", {}).get("verdict", "").splitlines():
        say(line)
    say(f"Saved in {folder}; open {folder / REPORT_FILE} to read the report.")
