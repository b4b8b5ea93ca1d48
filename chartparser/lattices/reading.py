"""Reading lattices of either format from files."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from chartparser.lattices import fst, slf
from chartparser.lattices.lattice import Lattice
from treebanks import InputError
from treebanks.errors import place_of
from treebanks.files import Source, files_in, name_of, read_blocks, read_lines

_OPENFST_MAGIC = (2125659606).to_bytes(4, "little")


def read_lattices(
    *sources: Source, symbols: Source | None = None, encoding: str = "utf-8"
) -> Iterator[Lattice]:
    """Read lattices in HTK's, OpenFst's or Kaldi's text format.

    Args:
        *sources: Files or folders.
        symbols: OpenFst's table of words, for lattices that have only their numbers.
        encoding: That of all the files.

    Returns:
        Each lattice in turn. One that is broken comes with its `problem`.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = pathlib.Path(folder, "heard.fst").write_text("0 1 owls 2.5\\n1")
        ...     [(own.name, own.arcs[0].word) for own in read_lattices(folder)]
        [('heard', 'owls')]
    """
    table = None if symbols is None else fst.read_symbols(symbols, encoding)
    for file in (file for source in sources for file in files_in(source)):
        if symbols is not None and Path(file).resolve() == Path(symbols).resolve():
            continue
        try:
            yield from _from_file(file, table, encoding)
        except InputError as error:
            yield Lattice([], name=_stem(file), problem=str(error))
        except OSError as error:
            yield Lattice([], name=_stem(file), problem=f"{name_of(file)}: {error.strerror}")


def _from_file(file: Source, symbols: dict[str, str] | None, encoding: str) -> Iterator[Lattice]:
    _refuse_binary(file)
    name, lines, head, first = name_of(file), read_lines(file, encoding), [], list[str]()
    for number, line in lines:
        head.append((number, line))
        first += [line] * bool(line.strip() and not line.lstrip().startswith("#"))
        if len(first) == 2:
            break
    if not first:
        raise InputError(f"{name} holds no lattice")
    # A Kaldi lattice's name may have "=" in it too, but the number of a state comes next.
    is_slf = re.match(r"\s*\w+=", first[0]) and not first[-1].lstrip()[0].isdigit()
    read = partial(slf.read, encoding=encoding) if is_slf else partial(fst.read, symbols=symbols)
    for chunk in (slf.chunks if is_slf else fst.chunks)(chain(head, lines)):
        try:
            lattice = read(chunk, name)
        except InputError as error:
            first = chunk[0][1].split()
            own = first[0] if len(first) == 1 and not is_slf else ""
            lattice = Lattice([], name=own, problem=str(error))
        yield lattice._replace(name=lattice.name or _stem(file), place=place_of(name, chunk[0][0]))


def _refuse_binary(file: Source) -> None:
    if not Path(file).is_file():
        return
    _, start = next(read_blocks(file), (0, b""))
    if (place := start.partition(b"\n")[0].find(_OPENFST_MAGIC)) >= 0:
        kind, tool = (
            ("Kaldi", "lattice-copy ark:FILE ark,t:-") if place else ("OpenFst", "fstprint")
        )
        raise InputError(f"{name_of(file)} is in {kind}'s binary format; make text with {tool}")


def _stem(file: Source) -> str:
    return Path(name_of(file).removesuffix(".gz")).stem
