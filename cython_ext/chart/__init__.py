"""CKY parsing on a dense chart: from a grammar and an input lattice to a forest or to sums."""
