"""Data-Oriented Parsing: every subtree of a treebank is a rule of the grammar."""

from dop.fragments.listing import Fragment, Listing
from dop.model import DOP
from dop.settings import Settings
from dop.training import train

__all__ = ["DOP", "Fragment", "Listing", "Settings", "train"]
