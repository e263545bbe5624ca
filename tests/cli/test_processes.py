"""What takes real processes: the compilation cache, kills, one core and two hosts."""

import json
import os
import re
import signal
import socket
import sys
from pathlib import Path

import pytest

from jaxmuto.runs import grid

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and affinity")

RUNS = ("topics-run", "tags-run")
RUN_BOTH = ("run", "both.toml", "--out", "again")
FITS = {
    "topics-run": "topics fit en=en.jsonl de=de.jsonl --topics 8 --pairs 80 --rounds 2 --no-lemmas",
    "tags-run": "tags fit en=en.conllu de=de.conllu --lexicon en=en.lexicon.tsv "
    "--lexicon de=de.lexicon.tsv",
}
# The command line, in a process that tells of each checkpoint and sends itself a real signal: in
# the middle of writing a checkpoint, after one, or between moving two of the results into place.
STOPPING = """
import os, signal, sys
from pathlib import Path
import numpy as np
import jaxmuto.cli.main as cli
cli.keep_compilations()
from jaxmuto.sampling.monitor import Monitor

moment, count, number, *arguments = sys.argv[1:]
signal.signal(signal.SIGINT, signal.default_int_handler)
save, save_array, replace, saved = Monitor.save, np.save, Path.replace, []

def stop_if(now):
    if now:
        os.kill(os.getpid(), int(number))

def saving(self, stage, arrays):
    save(self, stage, arrays)
    saved.append(stage)
    print("saved", stage, arrays.get("done"), file=sys.stderr, flush=True)
    stop_if(moment == "after" and len(saved) == int(count))

def saving_array(*arguments, **options):
    save_array(*arguments, **options)
    stop_if(moment == "during" and len(saved) == int(count))

def replacing(self, target):
    stop_if(moment == "moving" and self.parts[-2:] == ("ready", "report.html"))
    return replace(self, target)

Monitor.save, np.save, Path.replace = saving, saving_array, replacing
sys.exit(cli.main(arguments))
"""


def test_a_second_run_compiles_nothing(here, start, finish, users_cache, contents):
    cache = Path(users_cache["XDG_CACHE_HOME"])
    stored = set(cache.glob("jaxmuto/*-cache"))
    assert stored
    (cache / "jaxmuto/cut-short-cache").write_bytes(b"\x78")
    explain = {"JAX_EXPLAIN_CACHE_MISSES": "1", "JAX_LOG_COMPILES": "1", **users_cache}
    ended = finish(start("-m", "jaxmuto", *RUN_BOTH, "--set", "seed=1", cwd=here, **explain))
    assert ended.status == 0 and "compilation cache hit" in ended.err
    assert "COMPILATION CACHE MISS" not in ended.err
    assert set(cache.glob("jaxmuto/*-cache")) == stored
    assert all(contents(here / "again" / run) != contents(here / run) for run in RUNS)


@pytest.mark.parametrize("run", RUNS)
def test_a_stopped_run_resumes_to_the_same_files(run, here, start, finish, contents, jaxmuto):
    command = f"{FITS[run]} --chains 2 --sweeps 30 --out again --checkpoint-seconds 0"
    stops = [
        ("during", 2, signal.SIGKILL),
        ("after", 1, signal.SIGINT),
        ("moving", 0, signal.SIGKILL),
    ]
    saved = []
    for moment, count, number in stops:
        ended = finish(
            start("-c", STOPPING, moment, count, int(number), *command.split(), cwd=here)
        )
        assert ended.status == (130 if number == signal.SIGINT else -number), ended.err
        assert "Traceback" not in ended.err and ("resuming" in ended.err) == bool(saved)
        assert not (here / "again/run.json").exists()
        if moment == "during":
            assert list((here / "again").rglob(".partial-*"))
        saved += re.findall("saved .*", ended.err)
    assert len(saved) == len(set(saved)) > 3, "no stage was computed twice"
    assert jaxmuto(command).status == 0
    assert contents(here / "again") == contents(here / run)


@pytest.fixture(scope="module")
def on_cpu(workspace, tmp_path_factory, start, finish):
    """The workspace's runs as every core of the CPU fits them."""
    if json.loads((workspace / "tags-run/run.json").read_text())["devices"].endswith("cpu"):
        return workspace
    out = tmp_path_factory.mktemp("cpu")
    ended = finish(start("-m", "jaxmuto", *RUN_BOTH[:-1], out, cwd=workspace, JAX_PLATFORMS="cpu"))
    assert ended.status == 0, ended.err
    return out


def test_one_core_gives_the_files_of_many(here, on_cpu, start, finish, contents):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    pinned = (
        "import os, runpy; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
        "runpy.run_module('jaxmuto', run_name='__main__')"
    )
    ended = finish(start("-c", pinned, *RUN_BOTH, "--set", "device=cpu", cwd=here))
    assert ended.status == 0, ended.err
    for run in RUNS:
        assert json.loads((here / "again" / run / "run.json").read_text())["devices"] == "1 cpu"
        for table in ("metrics.json", "matching.tsv", "documents.tsv"):
            assert contents(here / "again" / run).get(table) == contents(on_cpu / run).get(table)


@pytest.fixture
def coordinator():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def finish_all(hosts, finish):
    try:
        ended = list(map(finish, hosts))
    finally:
        for host in hosts:
            host.kill()
    assert not any(own.status for own in ended), "".join(own.err for own in ended)
    return ended


def test_two_hosts_resume_and_give_the_files_of_one(
    here, on_cpu, start, finish, contents, coordinator
):
    # Checkpoints that only the first host can see, from a single process with as many devices.
    first = ("--only", "topics-run", "--checkpoint-seconds", "0")
    stopping = ("-c", STOPPING, "after", 4, int(signal.SIGKILL), *RUN_BOTH, *first)
    stopped = finish(start(*stopping, cwd=here, JAX_NUM_CPU_DEVICES="2", JAX_PLATFORMS="cpu"))
    assert stopped.status == -signal.SIGKILL
    hosts = [
        start(
            *("-m", "jaxmuto", "run", "both.toml", "--out", out, "--checkpoint-seconds", "0"),
            *("--coordinator", coordinator, "--hosts", 2, "--host", host),
            cwd=here,
            JAX_NUM_CPU_DEVICES="1",
            JAX_PLATFORMS="cpu",
        )
        for host, out in enumerate(("again", "second"))
    ]
    ended = finish_all(hosts, finish)
    assert "resuming" in ended[0].err and not (here / "second").exists()
    for run in RUNS:
        assert json.loads((here / "again" / run / "run.json").read_text())["devices"] == "2 cpu"
        assert contents(here / "again" / run) == contents(on_cpu / run)


SCORED = {
    "model": "topics",
    "table": "table",
    "language_column": "language",
    "keywords": "keywords.txt",
    **{"topics": 8, "rounds": 1, "lemmas": False, "chains": 2, "sweeps": 10, "device": "cpu"},
    "score": {"held_out_share": 0.2},
}
# Every corpus counts as large, and each host tells which shards it has.
ON_HOSTS = f"""
import sys
import jaxmuto
from jaxmuto.sampling import devices, hosts

hosts.join_hosts(sys.argv[1], 2, int(sys.argv[2]))
devices._SMALL_CORPUS_BYTES = 0
mesh = devices.divide_chains(devices.device_mesh(), 2, 1)
print("mesh", mesh.devices.shape, devices.local_shards(mesh).tolist())
try:
    jaxmuto.MuTo().fit({{"en": "bad.jsonl", "de": "de.jsonl"}})
except jaxmuto.InputError as error:
    print(error)
assert not jaxmuto.run({SCORED}, "two")[0].error
"""


def test_two_hosts_share_a_large_corpus_and_its_faults(here, start, finish, contents, coordinator):
    (here / "table").mkdir()
    for code in ("en", "de"):
        rows = [json.loads(line) for line in (here / f"{code}.jsonl").read_text().splitlines()]
        for part in range(3):
            lines = (json.dumps(row | {"language": code}) for row in rows[part::3])
            (here / f"table/{code}{part}.jsonl").write_text("\n".join(lines))
    (here / "keywords.txt").write_text("first: " + ", ".join(rows[0]["text"].split()[:3]))
    (here / "bad.jsonl").write_text('{"text": "a"}\n{"text": {"a": 1}}\n')
    variables = {"JAX_NUM_CPU_DEVICES": "2", "JAX_PLATFORMS": "cpu"}
    hosts = [start("-c", ON_HOSTS, coordinator, host, cwd=here, **variables) for host in range(2)]
    for host, ended in enumerate(finish_all(hosts, finish)):
        assert f"mesh (2, 2) {[host == 0, host == 1]}" in ended.out
        assert "bad.jsonl, line 2: 'text' must be a string" in ended.out
    grid.run(SCORED, "one")
    assert contents(here / "two") == contents(here / "one")


@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "topics fit --help",
        "tags fit --help",
        "topics fit en=a de=b --out run --topics 0",
        "topics fit en=a de=b --out run",
        "run bad.toml --out run",
    ],
)
def test_help_and_faults_need_no_array_library(line, tmp_path, start, finish):
    (tmp_path / "bad.toml").write_text('model = "topics"\ntopcs = 5')
    code = (
        "import sys, jaxmuto.cli.main as cli; cli.main(); print({'jax', 'numpy'} & {*sys.modules})"
    )
    assert finish(start("-c", code, *line.split(), cwd=tmp_path)).out.endswith("set()\n")


def test_a_closed_pipe_is_no_fault(here, start):
    with start("-m", "jaxmuto", "topics", "show", "topics-run", cwd=here) as process:
        process.stdout.close()
        assert process.stderr.read() == "" and process.wait() == 141


def test_an_absent_platform_is_one_line(here, start, finish):
    import jax

    absent = "cuda" if jax.default_backend() != "gpu" else "tpu"
    ended = finish(start("-m", "jaxmuto", *RUN_BOTH, cwd=here, JAX_PLATFORMS=absent))
    assert ended.refused("JAX_PLATFORMS") and ended.status == 1
