"""Settings that save time, and keep the tests' games out of the user's own."""

import gc
import os

import pytest
import typer

# Idle threads spin, at the cost of the other test process.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Importing and compiling make millions of objects that stay, and each collection reads them all.
gc.set_threshold(50_000, 20, 20)


@pytest.fixture(autouse=True, scope="session")
def _settings_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("settings")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(folder))
        patch.setattr(typer, "get_app_dir", lambda name: str(folder / name))  # On macOS too.
        yield


def pytest_collection_finish():
    gc.freeze()
