import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    if not os.environ.get("TRAJSIG_DATA"):
        pytest.skip("TRAJSIG_DATA does not name the folder of real recordings")
    return Path(os.environ["TRAJSIG_DATA"])
