"""PCFGs whose symbols have hidden states."""
