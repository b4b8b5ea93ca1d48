"""Decoders, which choose trees from a scored forest: best brackets, k-best and sampling."""
