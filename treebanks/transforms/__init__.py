"""From trees to trees: cleaning, binarising, raising crossing branches, and finding heads."""
