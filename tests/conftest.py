import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not part of the repository."""
    folder = os.environ.get("CAUSALNB_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("CAUSALNB_TEST_DATA does not name the folder of public data")
    return Path(folder)
