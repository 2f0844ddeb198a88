"""Versioned safetensors files with JSON metadata and a checksum. Nothing is unpickled."""

import hashlib
import json
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from kortti.compiling.compiled import Array
from kortti.support.errors import CheckpointError

_MOST_HEADER_BYTES = 100_000_000  # As in the safetensors library.
_ENVELOPE = ("format", "format_version", "sha256")


@dataclass(frozen=True)
class TensorFormat:
    name: str
    version: int
    most_bytes: int

    def to_bytes(self, tensors: Mapping[str, Array], facts: Mapping[str, Any]) -> bytes:
        arrays = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
        metadata = {key: json.dumps(value) for key, value in facts.items()}
        envelope = (self.name, str(self.version), checksum(arrays, metadata))
        return safetensors.numpy.save(
            arrays, metadata | dict(zip(_ENVELOPE, envelope, strict=True))
        )

    def read(self, path: Path) -> bytes:
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):  # Reading a pipe or a device may never end.
                raise CheckpointError(f"{path} is not a file")
            if status.st_size > self.most_bytes:
                raise CheckpointError(
                    f"{path} is larger than the limit of {self.most_bytes >> 20} MiB "
                    f"for a {self.name}"
                )
            return path.read_bytes()
        except OSError as error:
            raise CheckpointError(f"cannot read {path}: {error.strerror}") from None

    def facts(self, data: bytes, source: object) -> dict[str, Any]:
        """The metadata, not yet checked against the checksum."""
        metadata = self._metadata(data, source)
        try:
            return {k: json.loads(v) for k, v in metadata.items() if k not in _ENVELOPE}
        except (ValueError, TypeError, RecursionError):
            raise self.damaged(source, "its metadata is not JSON") from None

    def facts_in(self, path: Path) -> dict[str, Any]:
        """Like `facts`, reading no more of a file than its header."""
        with path.open("rb") as file:
            length = min(int.from_bytes(start := file.read(8), "little"), _MOST_HEADER_BYTES)
            return self.facts(start + file.read(length), path)

    def tensors(self, data: bytes, source: object) -> dict[str, Array]:
        metadata = self._metadata(data, source)
        try:
            tensors: dict[str, Array] = safetensors.numpy.load(data)
        except Exception as error:  # The library has no one type for its errors.
            raise self.damaged(source, f"it is cut short or altered ({error})") from None
        facts = {key: value for key, value in metadata.items() if key not in _ENVELOPE}
        if metadata.get("sha256") != checksum(tensors, facts):
            raise self.damaged(source, "its checksum does not match")
        return tensors

    def damaged(self, source: object, why: str) -> CheckpointError:
        return CheckpointError(f"{source} is a damaged {self.name}: {why}")

    def _metadata(self, data: bytes, source: object) -> dict[str, Any]:
        length = int.from_bytes(data[:8], "little")
        try:
            header = json.loads(data[8 : 8 + min(length, _MOST_HEADER_BYTES)])
        except (ValueError, RecursionError):
            raise CheckpointError(
                f"{source} is damaged, cut short or not a {self.name}: "
                "it has no readable safetensors header"
            ) from None
        metadata = header.get("__metadata__") if isinstance(header, dict) else None
        if not isinstance(metadata, dict) or metadata.get("format") != self.name:
            raise CheckpointError(f"{source} is a safetensors file, but not a {self.name}")
        version = str(metadata.get("format_version"))
        if not version.isdecimal() or len(version) > 9 or int(version) < 1:
            raise self.damaged(source, "it has no format version")
        if int(version) > self.version:
            raise CheckpointError(
                f"{source} is a {self.name} of the newer format version {version}; "
                f"this kortti reads up to {self.version}, so upgrade it"
            )
        return metadata


def checksum(tensors: Mapping[str, Array], metadata: Mapping[str, str]) -> str:
    digest = hashlib.sha256(json.dumps(metadata, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.str} {tensor.shape}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()
