"""Explicit lists of fragments: mining them from a treebank, and writing and reading them."""
