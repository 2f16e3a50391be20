import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.databases", "tests.skips", "tests.spark"]

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), derandomize=False, max_examples=5000
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def outside():
    """Real packages and data that are not ours to publish. Tests that read them skip without."""
    folder = Path(os.environ.get("SSISEXPR_OUTSIDE", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip("the outside packages and data are absent")
    return folder
