"""Finding and ranking words that go together."""
