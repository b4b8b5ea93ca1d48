"""Speech lattices: reading them, and letting a grammar choose their words."""
