"""From words to the probabilities of their tags: the lexicons and the tagger."""
