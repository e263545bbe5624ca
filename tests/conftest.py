import os
from pathlib import Path

import jax
import pytest
from hypothesis import settings

# Two devices on any machine, so that sharding and parallel chains are always tested.
jax.config.update("jax_num_cpu_devices", 2)
# Several processes share a GPU, so none may take most of its memory at the start.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keep lemma lists out of the developer's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("user-cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora."""
    if "JAXMUTO_DATA" not in os.environ:
        pytest.skip("JAXMUTO_DATA is not set")
    return Path(os.environ["JAXMUTO_DATA"])
