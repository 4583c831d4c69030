import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder():
    """Real evaluation data, for the tests that skip without it."""
    if not (folder := os.environ.get("SITECENSUS_TEST_DATA")):
        pytest.skip("SITECENSUS_TEST_DATA names no data folder")
    return Path(folder)
