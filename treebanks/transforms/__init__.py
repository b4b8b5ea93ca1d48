"""Tree transforms: cleaning, binarising, removing crossing branches, and finding heads."""
