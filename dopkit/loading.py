"""Opening a model of any kind."""

from collections.abc import Callable
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dop.fragment_file import is_fragment_file, read_fragments
from dop.model import DOP, Learned
from dopkit import ensemble
from pcfg import PCFG, Model, TextGrammar, latent, modelfile
from pcfg.em import CHECKPOINT_KIND
from pcfg.text_reading import read_rules
from pcfg.training import Training
from treebanks import InputError
from treebanks.files import STANDARD_INPUT, Source, name_of, read_lines

if TYPE_CHECKING:
    from ngrams import WordModel

_MOST_ARPA_PREAMBLE = 200  # toolkits put lines of their own before the data
_KINDS: dict[str, tuple[Callable[[Any], Model], type]] = {
    PCFG.kind: (PCFG, Training),
    DOP.kind: (DOP, Learned),
    latent.Latent.kind: (latent.Latent, latent.Learned),
    ensemble.Ensemble.kind: (ensemble.Ensemble, ensemble.Learned),
}


def load(path: Source, encoding: str = "utf-8") -> Model:
    """A trained parser, or text in the given encoding: an NLTK grammar or a list of fragments."""
    if not isinstance(model := load_any(path, encoding), Model):
        raise InputError(
            f"{name_of(path)} is an n-gram model, not a grammar; it is for dopkit ngram score"
        )
    return model


def load_any(path: Source, encoding: str = "utf-8") -> "Model | WordModel":
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder, not a model; dopkit train makes one of a treebank")
    if path == STANDARD_INPUT or not modelfile.is_model_file(path):
        return _from_text(path, encoding)
    contents = modelfile.read(path)
    if contents.kind == CHECKPOINT_KIND:
        raise InputError(f"{path} is a checkpoint, not a model; run dopkit em again to finish")
    if contents.kind in _KINDS:
        return contents.model(path, *_KINDS[contents.kind])
    from ngrams.loading import from_contents

    return from_contents(contents, path)


def _from_text(path: Source, encoding: str) -> "Model | WordModel":
    stream = read_lines(path, encoding)
    lines = list(islice(stream, _MOST_ARPA_PREAMBLE))
    if any(line.strip() == "\\data\\" for _, line in lines):
        from ngrams.loading import from_arpa

        return from_arpa(chain(lines, stream), name_of(path))
    if is_fragment_file(lines := [*lines, *stream]):
        return read_fragments(lines, name_of(path))
    return TextGrammar(read_rules(lines, name_of(path)))
