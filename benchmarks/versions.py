"""Running any version of kortti from its source, with this environment's dependencies."""

import argparse
import compileall
import os
import shutil
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

CHECKOUT = Path(__file__).parents[1]
# Where a wheel puts each folder. Left out, the last two would be found in the installed version.
_PLACES = {
    "envs": "",
    "training": "",
    "app": "",
    "checkpoints": "kortti/checkpoints",
    "configs": "kortti_training/configs",
}


class Version(NamedTuple):
    number: str
    environment: dict[str, str]
    """With these variables, a new Python imports this version and has a Numba cache of its own."""

    def config(self, name: str) -> dict[str, Any]:
        path = Path(self.environment["PYTHONPATH"], _PLACES["configs"], f"{name}.toml")
        return tomllib.loads(path.read_text("utf-8"))


def add_beside(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--beside", type=Path, metavar="PATH", help="a checkout or archive of another version"
    )


def laid_out(source: Path, folder: Path) -> Version:
    """Copy a checkout or an archive to `folder`, as pip would install it."""
    root = source
    if source.is_file():
        shutil.unpack_archive(source, root := folder / "source")
    roots = [path.parents[1] for at in ("", "*/") for path in root.glob(f"{at}envs/kortti")]
    if not roots:
        raise FileNotFoundError(f"{source} is not a checkout or an archive of kortti")
    packages, no_caches = folder / "packages", shutil.ignore_patterns("__pycache__")
    for name, place in _PLACES.items():
        if (roots[0] / name).is_dir():
            shutil.copytree(roots[0] / name, packages / place, ignore=no_caches, dirs_exist_ok=True)
    compileall.compile_dir(packages, quiet=1)
    project = tomllib.loads((roots[0] / "pyproject.toml").read_text("utf-8"))["project"]
    variables = {"PYTHONPATH": str(packages), "NUMBA_CACHE_DIR": str(folder / "cache")}
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("MALLOC_")}
    return Version(project["version"], inherited | variables)
