"""Migrations that several components share."""

from chartparser.storage.schema import Fields, Migration
from treebanks.tokens import normalise


def respelling(name: str) -> Migration:
    r"""For a list of words from before `1\/2` and `1/2`, or `ﬁsh` and `fish`, were one word.

    Where two spellings fall together, both keep their entries, and one of them is looked up.
    """

    def migrate(old: Fields) -> Fields:
        taken, words = set(old[name]), []
        for word in old[name]:
            words.append(word if (normal := normalise(word)) in taken else normal)
            taken.add(normal)
        return old | {name: words}

    return migrate
