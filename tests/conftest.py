"""Settings that only save time."""

import gc
import os

# Idle threads spin, at the cost of the other test process.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Importing and compiling make millions of objects that stay, and each collection reads them all.
gc.set_threshold(50_000, 20, 20)


def pytest_collection_finish():
    gc.freeze()
