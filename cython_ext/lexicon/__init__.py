"""Scores of words under tags: the smoothed lexicon and the log-linear tagger."""
