import shutil
from pathlib import Path

import pytest

from training.conftest import kortti as kortti


@pytest.fixture
def sample(tmp_path):
    """A copy of a stored sweep: ppo.epochs=1,2 with the seeds 3 and 4, without its weights."""
    return Path(
        shutil.copytree(Path(__file__).parent / "samples" / "sweep-v1", tmp_path / "sample")
    )
