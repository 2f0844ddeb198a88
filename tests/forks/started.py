"""What every fork begins with: the imports, and the kernels of a training run."""

import gc
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest  # noqa: F401 (multiprocessing imports the main script again)

import kortti_app.cli  # noqa: F401
from kortti_training import train
from training.helpers import write_config

with TemporaryDirectory() as folder:
    train(write_config(Path(folder, "small.toml"), decisions=1), Path(folder, "run"))
gc.freeze()
