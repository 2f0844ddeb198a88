"""A Ray instance that stays on loopback and contacts nobody. Import this before Ray."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

if "ray" in sys.modules:
    raise ImportError("import local_ray before ray, which reads its settings when imported")

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# On Linux too. In cluster mode Ray finds its own address by opening a socket towards a public
# DNS server, and listens on every interface.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
# Otherwise a call outside `local_ray` would start a Ray with the default settings.
os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"


@contextmanager
def local_ray() -> Iterator[None]:
    """Run Ray with a temporary home folder."""
    import ray

    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        patch.dict(os.environ, HOME=home, USERPROFILE=home),
    ):
        # Without this file Ray asks cloud metadata services where it runs, even with usage
        # reporting and the dashboard off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        ray.init(
            address="local",
            include_dashboard=False,
            num_cpus=1,
            num_gpus=0,
            resources={"TPU": 0},  # A TPU that Ray detects is looked up in cloud metadata.
            object_store_memory=100 * 2**20,
        )
        try:
            yield
        finally:
            ray.shutdown()
