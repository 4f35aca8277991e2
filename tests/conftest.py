import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent

# Before anything loads liblsl, here or in a child. It falls back on multicast if the file is missing.
os.environ["LSLAPICFG"] = str((ROOT / "tests/lsl_api.cfg").resolve(strict=True))

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings, which is no part of the project."""
    folder = ROOT.parent / "shared"
    if not (folder / "corpus").is_dir():
        pytest.skip("needs the real recordings in ../shared")
    return folder


@pytest.fixture(scope="session")
def arff():
    return ROOT / "replay_data" / "simulated_250hz.arff"
