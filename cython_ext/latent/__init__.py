"""Grammars with latent states: scoring a forest, and the expected counts that train them."""
