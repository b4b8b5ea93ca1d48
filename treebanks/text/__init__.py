"""Raw text: splitting it into sentences and tokens as a treebank does.

conventions.py   infers the treebank's tokenisation from its word counts
english.py       has defaults for English, for words that the treebank lacks
words.py         cuts the text between two spaces into tokens
stops.py         decides whether each full stop, question mark and so on ends a sentence
tokeniser.py     puts these together
"""

from treebanks.text.tokeniser import Tokeniser

__all__ = ["Tokeniser"]
