import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from jaxmuto.errors import InputError
from jaxmuto.sampling import devices

ON_EIGHT = """
import re, numpy as np
from jaxmuto.sampling.devices import device_mesh, divide_chains, shard_count
from jaxmuto.sampling.driver import chain_keys, compile_kernel, run_chains
from tests.sampling import toy

kernel, keys = toy.Kernel(), chain_keys(0, 8)
alone = run_chains(kernel, toy.corpus(1), keys, 20, toy.one_device())
for chains, size, shape in [(8, 0, (8, 1)), (12, 0, (4, 2)), (8, 4e8, (2, 4))]:
    mesh = divide_chains(device_mesh(), chains, size)
    assert mesh.devices.shape == shape
    found = run_chains(kernel, toy.corpus(shard_count(mesh)), keys, 20, mesh)
    np.testing.assert_equal(found.state.z.reshape(8, -1), alone.state.z[:, 0])
    np.testing.assert_equal(found.trace, alone.trace)
    arguments = keys, found.state, toy.corpus(shard_count(mesh)), np.int32(0), np.int32(1)
    text = compile_kernel(kernel, mesh).advance.lower(*arguments).compile().as_text()
    # XLA names the devices of a collective by the mesh's axis, or lists them.
    listed = "".join(str(np.arange(8).reshape(shape).tolist()).split())
    listed = listed.replace("[", "{").replace("]", "}")
    groups = re.findall("replica_groups=(.*?), use_global", text)
    assert all(own.endswith(("{'shards'}", listed)) for own in groups), groups
    assert groups or shape == (8, 1)
"""


def python(code, **variables):
    return subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | variables,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )


def test_eight_devices_give_one_devices_draws_and_no_group_talks_to_another():
    ended = python(ON_EIGHT, JAX_NUM_CPU_DEVICES="8", JAX_PLATFORMS="cpu")
    assert ended.returncode == 0, ended.stderr


@pytest.mark.parametrize("platform", ["cuda", "gpu"])
def test_an_absent_platform_is_one_line_with_jaxs_cause(platform):
    if devices.platform(devices.device_mesh()) == "gpu":
        pytest.skip("there is a GPU")
    code = "from jaxmuto.sampling.devices import device_mesh; device_mesh()"
    last = python(code, JAX_PLATFORMS=platform).stderr.splitlines()[-1]
    assert f"InputError: JAX has no device for JAX_PLATFORMS={platform}" in last
    assert "auto extra" not in last


def test_hosts_with_different_numbers_of_cores_are_refused(monkeypatch):
    found = [SimpleNamespace(process_index=host, platform="cpu") for host in (0, 0, 1)]
    monkeypatch.setattr("jax.devices", lambda _: found)
    with pytest.raises(InputError, match="set JAX_NUM_CPU_DEVICES to give each 1"):
        devices._devices.__wrapped__("cpu")


def test_a_job_past_the_processs_own_memory_is_refused(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")
    with pytest.raises(InputError, match=r"about 2\.0 GB but this process may use 1\.0 GB"):
        devices.check_host_memory(2e9, "topics")
