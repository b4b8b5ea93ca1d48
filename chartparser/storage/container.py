"""The bytes of a model file: safetensors, with a format version and a checksum.

The contents are *parts*: arrays and JSON values, each with a name such as "counts.rules". Every
array is one tensor, and the tensor "values" has all the rest. Since format 3, each tensor is
compressed with Zstandard, and "values" also gives each array's type and shape.
"""

import json
import math
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import zstandard
from numpy.typing import NDArray
from safetensors import SafetensorError

from treebanks import InputError
from treebanks.files import Source, replacing

FORMAT_VERSION = 3
MAX_PART_BYTES = 16 << 30

Parts = dict[str, Any]
Tensors = Mapping[str, NDArray[Any]]

_GZIP = b"\x1f\x8b"  # such a file has zeros in the same place if it has no date


def is_model_file(path: Source) -> bool:
    """Whether a file is meant as a model, whole or not, rather than as text."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        start = file.read(48)
    return not start.startswith(_GZIP) and (start[4:8] == bytes(4) or b"__metadata__" in start)


def check_name(path: Source) -> None:
    """Raise InputError for a name that promises an archive."""
    if str(path).lower().endswith((".gz", ".bz2", ".xz")):
        raise InputError(
            f"{path}: a model file is compressed already; leave out {Path(path).suffix}"
        )


def damaged(path: Source, cause: object) -> InputError:
    return InputError(f"{path} is damaged or not a dopkit model ({cause}); copy or train it again")


def from_a_later_release(path: Source, what: str) -> InputError:
    return InputError(f"{path} has {what}, which only a later release reads; upgrade dopkit")


def write_parts(path: Source, parts: Parts) -> None:
    """An older file of that name stays until the new one is whole."""
    check_name(path)
    arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
    values = {name: part for name, part in parts.items() if name not in arrays}
    values["arrays"] = {name: [array.dtype.name, array.shape] for name, array in arrays.items()}
    contents = {name: array.tobytes() for name, array in arrays.items()}
    contents["values"] = json.dumps(values).encode()
    tensors = {
        name: np.frombuffer(zstandard.compress(data), np.uint8) for name, data in contents.items()
    }
    header = json.dumps({"format": FORMAT_VERSION, "checksum": _checksum(tensors)})
    with replacing(path) as file:
        file.write(safetensors.numpy.save(tensors, {"dopkit": header}))


def read_parts(path: Source) -> Parts:
    """From a file of any format so far. Raises InputError if it is damaged."""
    try:
        with safetensors.safe_open(Path(path), "numpy") as file:
            header = json.loads((file.metadata() or {})["dopkit"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if (version := header["format"]) in range(1, FORMAT_VERSION + 1):
            if header["checksum"] != _checksum(tensors):
                raise ValueError("its checksum does not match")
            if version >= 3:
                return _decompressed(tensors)
            return {**json.loads(tensors.pop("values").tobytes()), **tensors}
    except KeyError as error:
        raise damaged(path, f"it has no {error}") from None
    except (
        SafetensorError,
        zstandard.ZstdError,
        ValueError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise damaged(path, error) from None
    raise from_a_later_release(path, f"model format {version}")


def _decompressed(tensors: Tensors) -> Parts:
    parts: Parts = json.loads(_bytes_of(tensors["values"]))
    for name, (dtype, shape) in parts.pop("arrays").items():
        array = np.frombuffer(_bytes_of(tensors[name]), dtype)
        if array.size != math.prod(shape):
            raise ValueError(f"{name} has not the size of its shape")
        parts[name] = array.reshape(shape)
    return parts


def _bytes_of(tensor: NDArray[Any]) -> bytes:
    if not 0 <= zstandard.frame_content_size(tensor.data) <= MAX_PART_BYTES:
        raise ValueError("a part's size is out of range")
    return zstandard.decompress(tensor.data)


def _checksum(tensors: Tensors) -> int:
    total = 0
    for name, tensor in sorted(tensors.items()):
        total = zlib.crc32(f"{name}{tensor.shape}{tensor.dtype.name}".encode(), total)
        total = zlib.crc32(tensor.data, total)
    return total
