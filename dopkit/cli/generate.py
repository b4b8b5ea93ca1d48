"""dopkit generate"""

from typing import Annotated, Literal

from typer import Option

from chartparser.generation import DEFAULT_MAX_WORDS, Generator
from chartparser.options import MAX_WORDS
from dopkit.cli.contents import TOKENS
from dopkit.cli.outputs import Force, Guard, Output
from dopkit.cli.shared import Encoding, ModelName, note
from dopkit.loading import load
from treebanks import to_brackets
from treebanks.errors import counted


def generate(
    model: ModelName,
    count: Annotated[int, Option("--count", "-n", min=0, metavar="N", help="How many.")] = 10,
    form: Annotated[
        Literal["tokens", "brackets"], Option("--format", help="A sentence or a tree a line.")
    ] = "tokens",
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same output.")] = 0,
    max_words: Annotated[
        int, Option(min=1, max=MAX_WORDS, metavar="N", help="Longer ones are drawn again.")
    ] = DEFAULT_MAX_WORDS,
    output: Output = None,
    force: Force = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Draw random sentences or trees from a PCFG or a DOP model."""
    with Guard([model], force).open(output, TOKENS if form == "tokens" else "trees", form) as sink:
        generator = Generator(load(model, encoding), seed, max_words)
        for _ in range(count):
            tree = generator.draw()
            line = " ".join(tree.words()) if form == "tokens" else to_brackets(tree)
            sink.write(f"{line}\n".encode())
    if generator.dropped:
        dropped = counted(generator.dropped, "derivation")
        note(f"Dropped {dropped} that did not end within {counted(max_words, 'word')}.")
