"""A PCFG as a model of words: its n-grams and its prefix probabilities."""
