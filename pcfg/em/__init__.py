"""Learning a PCFG from sentences, by inside-outside re-estimation."""
