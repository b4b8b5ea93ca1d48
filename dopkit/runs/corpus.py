"""Parsing many sentences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from chartparser.pools import Threads, thread_count
from dopkit.runs.streaming import in_order
from pcfg import Model, Options, Parse
from treebanks.formats.sentences import Sentence

AnySentence = Sentence | str | Sequence[str]


def parse_numbered(model: Model, options: Options, numbered: tuple[int, AnySentence]) -> Parse:
    """Its place in the input seeds a sentence's samples, so it does not matter who parses it."""
    number, given = numbered
    sentence = given if isinstance(given, Sentence) else Sentence(given)
    brackets = *options.brackets, *sentence.brackets
    own = replace(options, seed=options.seed + (number << 32), brackets=brackets)
    parse = model.parse(sentence.words, sentence.tags, own)
    if sentence.origin is None or parse.offsets is None:
        return parse
    line, shift = sentence.origin
    offsets = tuple((start + shift, end + shift) for start, end in parse.offsets)
    return replace(parse, line=line, offsets=offsets)


def parse_all(
    model: Model, sentences: Iterable[AnySentence], options: Options | None = None, jobs: int = 1
) -> Iterator[Parse]:
    """A parse for each sentence, in order. The results are the same for any number of threads."""
    parse = partial(parse_numbered, model, options or Options())
    if thread_count(jobs) == 1:
        return map(parse, enumerate(sentences))
    return in_order(parse, enumerate(sentences), Threads(jobs), jobs)
