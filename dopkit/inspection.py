"""Looking into a model of any kind."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from chartparser import Model
from chartparser.generation import DEFAULT_MAX_WORDS, Generator

if TYPE_CHECKING:
    import nltk

    from dopkit.loading import AnyModel


def describe(model: "AnyModel") -> dict[str, Any]:
    """Give the facts that `dopkit info` shows.

    Args:
        model: A parser, a tagger, a classifier or an n-gram model.

    Returns:
        Its kind, and groups of names and values that fit into JSON.

    Examples:
        >>> import dop, treebanks
        >>> facts = describe(dop.train(treebanks.sample()))
        >>> facts["kind"], facts["training_data"]["trees"]
        ('dop', 360)
    """
    return model.facts()


def generate(
    model: Model, count: int, *, seed: int = 0, max_words: int = DEFAULT_MAX_WORDS
) -> Iterator["nltk.Tree"]:
    """Draw random trees from a model.

    Args:
        model: A PCFG, a latent grammar or a DOP model.
        count: How many trees.
        seed: The same seed gives the same trees.
        max_words: A longer tree is dropped, and another is drawn.

    Returns:
        The trees, each as likely as the model makes it among those that are short enough.

    Examples:
        >>> from pcfg import TextGrammar
        >>> print(*generate(TextGrammar.from_string("S -> 'owls' 'hunt' [1.0]"), 1))
        (S owls hunt)
    """
    generator = Generator(model, seed, max_words)
    return (generator.draw().to_nltk() for _ in range(count))
