"""Varying a setting over splits of a treebank."""
