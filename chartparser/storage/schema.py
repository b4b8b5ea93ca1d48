"""Components: the dataclasses of parameters that a model file is made of.

Each field gives the name that it is stored under, so renaming it in Python changes no file. A
field that a file lacks gets its default. Any other change raises the component's version, and
brings a migration from the version before:

    @component("tagger", version=2, migrations={1: lambda old: old | {"power": old["root"] ** -1}})
    @dataclass(frozen=True)
    class TaggerParameters:
        weights: Annotated[Ints, "weights"]
        exponent: Annotated[float, "power"] = 0.5

A field is an array, a string, a number, a list of strings, another component, a list of
components, or None in place of one.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, fields
from types import UnionType
from typing import Annotated, Any, NamedTuple, TypeVar, Union, cast, get_args, get_origin

import numpy as np

from chartparser.arrays import Ints, Reals
from chartparser.storage.container import (
    Parts,
    damaged,
    from_a_later_release,
    read_parts,
    write_parts,
)
from treebanks.files import Source

Fields = dict[str, Any]  # one component's parts, by their names within it
Migration = Callable[[Fields], Fields]
Parameters = TypeVar("Parameters")


class _Schema(NamedTuple):
    name: str
    version: int
    migrations: Mapping[int, Migration]  # by the version that each starts from


class _LaterVersionError(Exception):
    pass


_SCHEMAS: dict[type, _Schema] = {}


def component(
    name: str, version: int = 1, migrations: Mapping[int, Migration] | None = None
) -> Callable[[type[Parameters]], type[Parameters]]:
    """Declare a dataclass as a component of model files.

    Args:
        name: What files call it.
        version: Raised whenever what it stores changes its meaning.
        migrations: For each earlier version, a function to the fields of the next.
    """

    def declare(parameters: type[Parameters]) -> type[Parameters]:
        if sorted(migrations or {}) != list(range(1, version)):
            raise TypeError(f"the component {name} needs a migration from each earlier version")
        for field in fields(cast(Any, parameters)):
            if get_origin(field.type) is not Annotated or not _can_store(get_args(field.type)[0]):
                raise TypeError(
                    f'{name}.{field.name} must be Annotated[type, "name in files"], and the type '
                    "Ints, Reals, bool, int, float, str, list[str], a component or a list of them"
                )
        _SCHEMAS[parameters] = _Schema(name, version, migrations or {})
        return parameters

    return declare


def write_component(path: Source, kind: str, parameters: object) -> None:
    """Write a component, with all the components in it, as a file of the given kind."""
    listed: dict[str, tuple[str, int]] = {}
    parts = dict(_flattened(parameters, "", listed))
    write_parts(path, {"kind": kind, "components": listed} | parts)


def read_component(path: Source, parameters: type[Parameters]) -> Parameters:
    """The component that `write_component` wrote, brought up to date."""
    found: Parameters = built(path, read_parts(path), parameters, lambda own: own)
    return found


def built(
    path: Source, parts: Parts, parameters: type, make: Callable[[Any], Parameters]
) -> Parameters:
    """What `make` makes of a file's outermost component. Any error in that is the file's fault."""
    try:
        with np.errstate(all="raise", under="ignore"):
            return make(_assembled(parameters, parts, "", parts.get("components", {})))
    except _LaterVersionError as error:
        raise from_a_later_release(path, str(error)) from None
    except (
        ValueError,
        LookupError,
        TypeError,
        ArithmeticError,
        AttributeError,
    ) as error:
        raise damaged(path, error) from None


def _stored_fields(parameters: type) -> Iterator[tuple[Any, Any, str]]:
    """Each dataclass field, with its type and its name in files."""
    for field in fields(parameters):
        hint, name = get_args(field.type)
        yield field, hint, name


def _flattened(
    parameters: object, prefix: str, listed: dict[str, tuple[str, int]]
) -> Iterator[tuple[str, Any]]:
    listed[prefix] = _SCHEMAS[type(parameters)][:2]
    for field, hint, name in _stored_fields(type(parameters)):
        value, path = getattr(parameters, field.name), prefix + name
        if type(value) in _SCHEMAS:
            yield from _flattened(value, f"{path}.", listed)
        elif _element_of(hint):
            yield path, len(value)
            for number, element in enumerate(value):
                yield from _flattened(element, f"{path}.{number}.", listed)
        else:
            yield path, value


def _assembled(parameters: type, own: Fields, prefix: str, listed: Mapping[str, Any]) -> Any:
    """Formats 1 and 2 list no components: all of theirs have version 1."""
    schema = _SCHEMAS[parameters]
    name, version = listed.get(prefix, (schema.name, 1))
    if name != schema.name or not 1 <= version <= schema.version:
        raise _LaterVersionError(f"version {version} of the component {name!r}")
    for step in range(version, schema.version):
        own = schema.migrations[step](own)

    def inner(hint: type, name: str) -> Any:
        start = f"{name}."
        below = {key.removeprefix(start): x for key, x in own.items() if key.startswith(start)}
        return _assembled(hint, below, prefix + start, listed)

    values: dict[str, Any] = {}
    for field, hint, name in _stored_fields(parameters):
        is_stored = name in own or any(key.startswith(f"{name}.") for key in own)
        if not is_stored and (field.default, field.default_factory) != (MISSING, MISSING):
            continue
        is_optional, hint = _without_none(hint) != hint, _without_none(hint)
        if is_optional and own.get(name, MISSING) is None:
            values[field.name] = None
        elif hint in _SCHEMAS:
            values[field.name] = inner(hint, name)
        elif element := _element_of(hint):
            values[field.name] = [inner(element, f"{name}.{n}") for n in range(own[name])]
        elif _is_a(own.get(name), hint):
            values[field.name] = own[name]
        else:
            raise ValueError(f"{prefix}{name} is missing or of the wrong type")
    return parameters(**values)


def _without_none(hint: Any) -> Any:
    return get_args(hint)[0] if get_origin(hint) in (UnionType, Union) else hint


def _can_store(hint: Any) -> bool:
    hint, simple = _without_none(hint), (Ints, Reals, bool, int, float, str, list[str])
    return hint in simple or hint in _SCHEMAS or _element_of(hint) is not None


def _element_of(hint: Any) -> type | None:
    """For a list of components, their class."""
    element = get_args(hint)[0] if get_origin(hint) is list else None
    return element if element in _SCHEMAS else None


def _is_a(value: object, hint: Any) -> bool:
    if hint in (Ints, Reals):
        kind = "i" if hint == Ints else "f"
        if not (isinstance(value, np.ndarray) and value.dtype.kind == kind):
            return False
        return kind == "i" or bool((value < np.inf).all())
    if hint == list[str]:
        return isinstance(value, list) and {str}.issuperset(map(type, value))
    return isinstance(value, float | int if hint is float else hint)
