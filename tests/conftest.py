import os
import shutil
import tempfile
from pathlib import Path

import jax
import pytest
from hypothesis import settings

from tests import shapes

shapes.check_package("jaxmuto")
pytest_plugins = ["tests.workspace"]

# Two devices on any machine, so that sharding and parallel chains are always tested.
jax.config.update("jax_num_cpu_devices", 2)
# Several processes share a GPU, so none may take most of its memory at the start.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Give all workers, and the processes that tests start, one folder and one compilation cache.

    The developer's own cache of lemma lists is left alone.
    """
    if not hasattr(config, "workerinput"):
        folder = tempfile.mkdtemp(prefix="jaxmuto-tests-")
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
        os.environ.update(JAXMUTO_TEST_FOLDER=folder, XDG_CACHE_HOME=f"{folder}/user-cache")
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", f"{folder}/compiled")
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    least = float(os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"])
    jax.config.update("jax_compilation_cache_dir", os.environ["JAX_COMPILATION_CACHE_DIR"])
    jax.config.update("jax_persistent_cache_min_compile_time_secs", least)


@pytest.fixture(autouse=True)
def annotations_hold(told=set()):  # noqa: B006 - each fault is told once
    """Fail a test during which a function's arrays were not those of its annotations."""
    yield
    found = [f"{place} {fault}" for place, fault in shapes.faults.items() if place not in told]
    told.update(shapes.faults)
    shapes.faults.clear()
    assert not found, "\n".join(["wrong annotations:", *found])


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora."""
    if "JAXMUTO_DATA" not in os.environ:
        pytest.skip("JAXMUTO_DATA is not set")
    return Path(os.environ["JAXMUTO_DATA"])
