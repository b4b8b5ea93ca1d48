"""Parse forests: building, constraining, refining and pruning them, and their PCFG scores."""
