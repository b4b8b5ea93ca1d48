"""Scoring parses against gold trees."""
