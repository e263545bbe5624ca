import resource

import pytest

from jaxmuto import machine


@pytest.fixture
def groups(tmp_path, monkeypatch):
    """Describe a machine of 64 cores, with control groups of the test's choosing."""
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_GROUP_ROOT", tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


@pytest.mark.parametrize(
    "files",
    [
        {"own": "0::/", "cpu.max": "250000 100000", "memory.max": 1000},
        {
            "own": "0::/job/step",
            "job/cpu.max": "300000 100000",
            "job/memory.max": 1000,
            "job/step/cpu.max": "max 100000",
            "job/step/memory.max": "max",
        },
        {
            "own": "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n0::/",
            "cpu/cpu.cfs_quota_us": 300000,
            "cpu/cpu.cfs_period_us": 100000,
            "cpu/docker/cpu.cfs_quota_us": -1,
            "cpu/docker/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": 1000,
        },
    ],
    ids=["container", "nested", "version 1"],
)
def test_a_control_group_limits_the_process(groups, files):
    assert machine.core_count() == 64 and machine.memory_limit() > 1e8
    groups(files)
    assert (machine.core_count(), machine.memory_limit()) == (3, 1000)


def test_slurm_limits_the_process(groups, monkeypatch):
    for name, value in {"CPUS_PER_TASK": 4, "CPUS_ON_NODE": 8, "MEM_PER_CPU": 2}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "0")
    assert (machine.core_count(), machine.memory_limit()) == (4, 16 << 20)


def test_ulimit_limits_the_process(monkeypatch):
    limits = {resource.RLIMIT_AS: 12345}
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (limits.get(kind, -1), -1))
    assert machine.memory_limit() == 12345
