"""Fragments one by one: finding, listing and reading them."""
