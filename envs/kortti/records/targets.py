"""Writing records and GIFs to the paths that users give."""

import os
from pathlib import Path

from kortti.support.errors import KorttiError
from kortti.support.files import typed_path, write_atomically


def free_path(
    path: str | os.PathLike[str], overwrite: bool, how: str = "pass overwrite=True"
) -> Path:
    """The file to write, unless something is in the way. `how` is the caller's way to insist."""
    try:
        target = typed_path(path).resolve()
        exists, is_file, has_folder = target.exists(), target.is_file(), target.parent.is_dir()
    except (OSError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise KorttiError(f"cannot write {path}: {cause}") from None
    if not has_folder:
        raise KorttiError(f"cannot write {path}: there is no folder {target.parent}")
    if exists and not is_file:
        raise KorttiError(f"cannot write {path}: it is a folder or a device, not a file")
    if exists and not overwrite:
        raise KorttiError(f"{path} exists already; choose another name, or {how}")
    return target


def write_file(path: str | os.PathLike[str], data: bytes, overwrite: bool) -> None:
    try:
        write_atomically(free_path(path, overwrite), data)
    except OSError as error:
        raise KorttiError(f"cannot write {path}: {error.strerror}") from None
