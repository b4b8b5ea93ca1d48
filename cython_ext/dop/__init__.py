"""Data-Oriented Parsing: scoring a forest with tree fragments, and listing those fragments."""
