import pickle
import random
import secrets
import shutil
from pathlib import Path

import pytest

from kortti_app.web import limits, pacing, reviews
from web.helpers import serving

SHIPPED = Path(__file__).parents[2] / "checkpoints/fan_tan_v0.safetensors"


@pytest.fixture(autouse=True)
def same_deals(monkeypatch):
    """No request can name a seed."""
    monkeypatch.setattr(secrets, "randbits", random.Random(0).getrandbits)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(pacing, "LEAST_BEAT", 0)
    monkeypatch.setattr(limits, "REQUESTS_AT_ONCE", 10**6)


@pytest.fixture(autouse=True)
def reviews_in_this_process(monkeypatch):
    """Another takes seconds to start. test_serve_command.py has a real one."""

    async def elsewhere(*call):
        work, *arguments = pickle.loads(pickle.dumps(call))
        return pickle.loads(pickle.dumps(await limits.aside(lambda: work(*arguments))))

    monkeypatch.setattr(reviews, "elsewhere", elsewhere)


@pytest.fixture
def runs(tmp_path):
    """A folder of runs, with one checkpoint of Fan-Tan."""
    run = tmp_path / "runs" / "yö <b>"
    run.mkdir(parents=True)
    shutil.copy(SHIPPED, run / "best.safetensors")
    return run.parent


@pytest.fixture
def client(tmp_path, runs):
    with serving(tmp_path / "games", [runs]) as served:
        yield served
