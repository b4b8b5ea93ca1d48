"""Published treebanks, downloaded once into the user's cache and checked against their hashes."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, NamedTuple
from zipfile import ZipFile

from treebanks.errors import InputError
from treebanks.files import Source
from treebanks.formats.reading import SAMPLE

Name = Literal["craft", "ptb-sample", "sample"]
Progress = Callable[[Iterable[str]], Iterable[str]]

CACHE_VARIABLE = "DOPKIT_DATA"


class Corpus(NamedTuple):
    licence: str
    address: str = ""  # the URL of the folder that has the corpus's files
    hashes: Callable[[], dict[str, str]] = dict  # by each file's path in the cache
    unzipped: str = ""  # if the corpus is a zip file, the folder to extract from it


def _craft_hashes() -> dict[str, str]:
    lines = Path(__file__).with_name("craft.registry").read_text("ascii").splitlines()
    return dict(line.split() for line in lines if not line.startswith("#"))


CORPORA = {
    "craft": Corpus(
        "The CRAFT treebank is by its annotators at the University of Colorado, under CC BY 3.0: "
        "https://creativecommons.org/licenses/by/3.0/",
        "https://raw.githubusercontent.com/UCDenver-ccp/CRAFT/"
        "2abe82b8bb8089448b84937d5f61d8c218011322/structural-annotation/treebank/penn/",
        _craft_hashes,
    ),
    "ptb-sample": Corpus(
        "NLTK's sample of the Penn Treebank is copyright 1995 by the University of Pennsylvania "
        "and the LDC. NLTK offers it under fair use, for non-commercial use only.",
        "https://raw.githubusercontent.com/nltk/nltk_data/"
        "5db857e6f7df11eabb5e5665836db9ec8df07e28/packages/corpora/",
        lambda: {
            "treebank.zip": "9da92d76c3666cfb6cddeaed0f7e86b344cce0f0928a286d439e555f19c37399"
        },
        "treebank/combined",
    ),
    "sample": Corpus(
        "The bundled sample is model-written and model-labelled, under the MIT licence."
    ),
}


def fetch(
    name: Name, cache: Source | None = None, mirror: str | None = None, progress: Progress = iter
) -> Path:
    """Download a published treebank, or those of its files that are missing or damaged.

    Args:
        name: "craft", "ptb-sample", or "sample" for the bundled trees, which need no download.
        cache: The folder for downloads. The default is $DOPKIT_DATA or, if that is not set, the
            system's cache folder for dopkit.
        mirror: The URL of another folder with the same files.
        progress: A function that wraps the iterable of file names, such as `tqdm`.

    Returns:
        The file or folder that has the trees, to pass to `read`.

    Raises:
        InputError: If the name is unknown, a download fails, or a file has the wrong hash.

    Examples:
        >>> fetch("sample").name
        'sample.mrg'
    """
    if name not in CORPORA:
        raise InputError(f"there is no treebank called {name!r}; choose from {', '.join(CORPORA)}")
    if not (corpus := CORPORA[name]).address:
        return SAMPLE
    import pooch
    import requests

    folder = Path(cache or os.environ.get(CACHE_VARIABLE) or pooch.os_cache("dopkit")) / name
    folder, hashes = folder.expanduser().resolve(), corpus.hashes()
    address = (mirror or corpus.address).rstrip("/")
    urls = {path: f"{address}/{Path(path).name}" for path in hashes}
    store = pooch.create(folder, "", registry=hashes, urls=urls)
    for path in progress(hashes):
        try:
            store.fetch(path)
        except requests.RequestException as error:
            cause = getattr(error.response, "status_code", None) or type(error).__name__
            raise InputError(
                f"cannot download {urls[path]} ({cause}). Files that were whole are kept"
            ) from None
        except ValueError as error:
            raise InputError(f"cannot use {urls[path]}: {error}") from None
        if corpus.unzipped:
            _unpack(folder / path, corpus.unzipped)
    return folder / corpus.unzipped


def _unpack(archive: Path, inner_folder: str) -> None:
    """Extract each file that is missing or changed. Pooch only checks that the folder exists."""
    with ZipFile(archive) as packed:
        for member in packed.infolist():
            if member.filename.startswith(f"{inner_folder}/") and not member.is_dir():
                path = archive.parent / member.filename
                if not (path.is_file() and path.read_bytes() == packed.read(member)):
                    packed.extract(member, archive.parent)
