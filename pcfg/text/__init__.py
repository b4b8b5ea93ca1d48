"""Grammars that people write."""
