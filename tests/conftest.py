import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora."""
    if "JAXMUTO_DATA" not in os.environ:
        pytest.skip("JAXMUTO_DATA is not set")
    return Path(os.environ["JAXMUTO_DATA"])
