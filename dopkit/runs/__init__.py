"""Parsing a corpus: in order, on many workers, and resumably."""
