import os
from importlib.metadata import version
from pathlib import Path

import pytest

if "+cpu" in version("torch"):
    os.environ.setdefault("TRITON_INTERPRET", "1")  # Triton reads this once, on import.


@pytest.fixture(scope="session")
def samples():
    folder = Path(__file__).resolve().parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("the real sensor files are not beside the checkout, in ../shared/samples")
    return folder


@pytest.fixture(scope="session")
def real_data():
    folder = Path.home() / ".cache" / "vl3d-real"
    if not folder.is_dir():
        pytest.skip("the real-scan test set is not in ~/.cache/vl3d-real")
    return folder


@pytest.fixture(scope="session")
def engine():
    import vl3d_ros

    return vl3d_ros.load(device="cpu")
