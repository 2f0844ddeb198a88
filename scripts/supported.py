"""Exits with the reason if the Makefile's packages cannot be installed for this Python.

It is run by whatever `python3` is, so it must stay valid in Python 3.6.
"""

import platform
import sys

OLDEST, NEWEST = (3, 11), (3, 14)  # PettingZoo sets the newest.
OLDEST_GLIBC, OLDEST_MACOS = (2, 28), (12,)


def _numbers(version: str) -> tuple:
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


def _dotted(numbers: tuple) -> str:
    return ".".join(map(str, numbers))


def obstacle() -> str:
    python, system = platform.python_version(), platform.system()
    if not OLDEST <= _numbers(python) <= NEWEST:
        return (
            f"kortti needs Python {_dotted(OLDEST)} to {_dotted(NEWEST)}, and {sys.executable} is "
            f"{python}. Name another, as in: make train PYTHON=python{_dotted(OLDEST)}"
        )
    if system == "Darwin" and platform.machine() != "arm64":
        return (
            "PyTorch has no build for Intel Macs, nor for an Intel Python on Apple silicon. "
            "`pip install .` gives everything but training."
        )
    if system == "Darwin" and (0,) < _numbers(platform.mac_ver()[0]) < OLDEST_MACOS:
        return f"The Makefile's packages need macOS {_dotted(OLDEST_MACOS)} or later."
    library, version = platform.libc_ver()
    if system == "Linux" and (library != "glibc" or _numbers(version) < OLDEST_GLIBC):
        return (
            f"The Makefile's packages need glibc {_dotted(OLDEST_GLIBC)} or later, and this system "
            f"has {f'{library} {version}' if library else 'another C library'}."
        )
    return ""


if __name__ == "__main__":
    sys.exit(obstacle() or 0)
