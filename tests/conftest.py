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


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora."""
    if "JAXMUTO_DATA" not in os.environ:
        pytest.skip("JAXMUTO_DATA is not set")
    return Path(os.environ["JAXMUTO_DATA"])
