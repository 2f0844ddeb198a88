"""Telling users which extra a command needs."""

from importlib.util import find_spec

from kortti.support.errors import KorttiError


def require_extra(purpose: str, *packages: str, extra: str = "train") -> None:
    if missing := [package for package in packages if not find_spec(package)]:
        raise KorttiError(
            f"{purpose} needs {', '.join(missing)}: install kortti with its {extra} extra, "
            f'as in pip install ".[{extra}]"'
        )


def require_training() -> None:
    require_extra("Training", "torch", "tensorboard", "filelock")
