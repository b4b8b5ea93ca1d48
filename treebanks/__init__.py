"""Trees: reading, writing, cleaning, binarising, drawing and scoring."""

from treebanks.download import fetch
from treebanks.drawing.pictures import draw
from treebanks.errors import InputError, InputWarning
from treebanks.evaluation.score import Score, evaluate
from treebanks.formats.brackets import to_brackets
from treebanks.formats.reading import read, read_flat, sample
from treebanks.formats.writing import write
from treebanks.statistics import statistics
from treebanks.transforms.binary import binarise, unbinarise
from treebanks.transforms.clean import spoken

__all__ = [
    "InputError",
    "InputWarning",
    "Score",
    "binarise",
    "draw",
    "evaluate",
    "fetch",
    "read",
    "read_flat",
    "sample",
    "spoken",
    "statistics",
    "to_brackets",
    "unbinarise",
    "write",
]
