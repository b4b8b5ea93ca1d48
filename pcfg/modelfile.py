"""Model files: safetensors with a format version and a checksum. Nothing in one is ever run.

A model is a dataclass of arrays, strings, numbers and other such dataclasses. Each array is a
tensor named by its path, such as "counts.rules"; all else is JSON in the tensor "values".
"""

import json
import zlib
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, NamedTuple, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from pcfg.arrays import Ints, Reals
from treebanks import InputError
from treebanks.files import Source, replacing
from treebanks.tokens import normalise

FORMAT_VERSION = 2
_GZIP = b"\x1f\x8b"  # such a file has zeros in the same place if it has no date

Record = TypeVar("Record")


class Contents(NamedTuple):
    kind: str
    parts: dict[str, Any]  # by path

    def build(self, record: type[Record], prefix: str = "") -> Record:
        """The dataclass that was saved. Raises ValueError if a part has the wrong type."""
        values: dict[str, Any] = {}
        for name, hint in get_type_hints(record).items():
            path = prefix + name
            if isinstance(hint, UnionType):
                if self.parts.get(path, ...) is None:
                    values[name] = None
                    continue
                hint = get_args(hint)[0]
            if isinstance(hint, type) and is_dataclass(hint):
                values[name] = self.build(hint, f"{path}.")
            elif get_origin(hint) is list and is_dataclass(element := get_args(hint)[0]):
                count = range(self.parts[path])
                values[name] = [self.build(cast(type, element), f"{path}.{i}.") for i in count]
            elif _is_a(self.parts.get(path), hint):
                values[name] = self.parts[path]
            else:
                raise ValueError(f"{path} is missing or of the wrong type")
        return record(**values)

    def model(self, path: Source, make: Callable[[Any], Record], record: type) -> Record:
        """What `make` makes of the saved dataclass. Whatever it trips over is the file's fault."""
        try:
            with np.errstate(all="raise", under="ignore"):
                return make(self.build(record))
        except (ValueError, LookupError, TypeError, ArithmeticError) as error:
            raise damaged(path, error) from None


def _is_a(value: object, hint: Any) -> bool:
    if hint in (Ints, Reals):
        kind = "i" if hint == Ints else "f"
        if not (isinstance(value, np.ndarray) and value.dtype.kind == kind):
            return False
        return kind == "i" or bool((value < np.inf).all())
    if hint == list[str]:
        return isinstance(value, list) and {str}.issuperset(map(type, value))
    return isinstance(value, hint)


def check_name(path: Source) -> None:
    if str(path).lower().endswith((".gz", ".bz2", ".xz")):
        raise InputError(f"{path}: a model file is not compressed; leave out {Path(path).suffix}")


def write(path: Source, kind: str, record: object) -> None:
    check_name(path)
    parts = _flatten(record)
    tensors = {
        name: np.ascontiguousarray(part)
        for name, part in parts.items()
        if isinstance(part, np.ndarray)
    }
    values = {name: part for name, part in parts.items() if name not in tensors}
    tensors["values"] = np.frombuffer(json.dumps({"kind": kind} | values).encode(), np.uint8)
    header = json.dumps({"format": FORMAT_VERSION, "checksum": checksum(tensors)})
    with replacing(path) as file:
        file.write(safetensors.numpy.save(tensors, {"dopkit": header}))


def _flatten(record: Any, prefix: str = "") -> dict[str, Any]:
    parts: dict[str, Any] = {}
    for field in fields(record):
        path, part = prefix + field.name, getattr(record, field.name)
        if isinstance(part, list) and any(map(is_dataclass, part[:1])):
            for number, element in enumerate(part):
                parts |= _flatten(element, f"{path}.{number}.")
            part = len(part)
        parts |= _flatten(part, f"{path}.") if is_dataclass(part) else {path: part}
    return parts


def checksum(tensors: Mapping[str, NDArray[Any]]) -> int:
    total = 0
    for name, tensor in sorted(tensors.items()):
        total = zlib.crc32(f"{name}{tensor.shape}{tensor.dtype.name}".encode(), total)
        total = zlib.crc32(tensor.data, total)
    return total


def is_model_file(path: Source) -> bool:
    """Whether a file is meant as a model, whole or not, rather than as text."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        start = file.read(48)
    return not start.startswith(_GZIP) and (start[4:8] == bytes(4) or b"__metadata__" in start)


def damaged(path: Source, cause: object) -> InputError:
    return InputError(f"{path} is damaged or not a dopkit model ({cause}); copy or train it again")


def _from_format_1(values: dict[str, Any]) -> dict[str, Any]:
    """Format 1 also stored a tokeniser, and kept apart some spellings that are now one word."""
    own_words = ("words",) if values["kind"] == "grammar-ngram" else ()
    return {
        name: _respelled(value)
        if name.endswith(("counts.words", "smoothing.recased")) or name in own_words
        else value
        for name, value in values.items()
        if "tokeniser." not in name
    }


def _respelled(words: list[str]) -> list[str]:
    """Where two spellings fall together, both keep their entries, and one of them is looked up."""
    taken, respelled = set(words), []
    for word in words:
        respelled.append(word if (normal := normalise(word)) in taken else normal)
        taken.add(normal)
    return respelled


def read(path: Source) -> Contents:
    try:
        with safetensors.safe_open(Path(path), "numpy") as file:
            header = json.loads((file.metadata() or {})["dopkit"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        version = header["format"]
        if version in range(1, FORMAT_VERSION + 1):
            if header["checksum"] != checksum(tensors):
                raise ValueError("its checksum does not match")
            values = json.loads(tensors.pop("values").tobytes())
            if version == 1:
                values = _from_format_1(values)
            return Contents(str(values["kind"]), values | tensors)
    except KeyError as error:
        raise damaged(path, f"it has no {error}") from None
    except (SafetensorError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(path, error) from None
    raise InputError(
        f"{path} has model format {version}, and this dopkit reads up to {FORMAT_VERSION}; "
        "upgrade dopkit"
    )
