"""Opening an n-gram model."""

from collections.abc import Iterable

from chartparser.storage import is_model_file, load_saved
from ngrams import arpa, backoff
from ngrams.model import WordModel
from treebanks import InputError
from treebanks.files import Source, name_of, read_lines


def load(path: Source, encoding: str = "utf-8") -> WordModel:
    """A model file, or an ARPA file in the given encoding."""
    if not is_model_file(path):
        return from_arpa(read_lines(path, encoding), name_of(path))

    def refusal(kind: str) -> InputError:
        return InputError(
            f"{path} is a model of the kind {kind!r}, not an n-gram model; "
            "if a later version wrote it, upgrade dopkit"
        )

    def refuse(kind: str) -> None:
        raise refusal(kind)

    if not isinstance(model := load_saved(path, refuse), WordModel):
        raise refusal(model.kind)
    return model


def from_arpa(lines: Iterable[tuple[int, str]], name: str) -> WordModel:
    return backoff.BackoffModel(backoff.BackoffParameters(arpa.read(lines, name), "not known"))
