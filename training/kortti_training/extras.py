"""Telling users which extra a command needs."""

from importlib.util import find_spec

from kortti.core.errors import KorttiError


def require_train_extra(purpose: str, *packages: str) -> None:
    missing = [package for package in packages if not _installed(package)]
    if missing:
        raise KorttiError(
            f"{purpose} needs {', '.join(missing)}: install kortti with its train extra, "
            'as in pip install ".[train]"'
        )


def require_training() -> None:
    require_train_extra("Training", "torch", "tensorboard", "filelock")


def _installed(package: str) -> bool:
    try:
        return find_spec(package) is not None
    except ImportError:
        return False
