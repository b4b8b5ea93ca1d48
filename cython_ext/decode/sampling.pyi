from cython_ext.forest.forest import Forest
from cython_ext.forest.refinement import Refinement
from cython_ext.forest.scores import Scores

def most_frequent_sample(
    scores: Scores, samples: int, seed: int, refinement: Refinement | None = None
) -> tuple[Forest, int]: ...

class Sampler:
    drawn: int
    def __init__(self, scores: Scores, seed: int, refinement: Refinement | None = None) -> None: ...
    def next_new(self, limit: int) -> Forest | None: ...
