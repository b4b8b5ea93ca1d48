"""Raw text: splitting it into sentences and tokens as a treebank does.

habits.py      what the treebank's word counts say, with english.py where they say nothing
words.py       cuts the text between two spaces into tokens
stops.py       decides what each full stop, question mark and so on does
tokeniser.py   puts those together
"""

from treebanks.text.tokeniser import Tokeniser

__all__ = ["Tokeniser"]
