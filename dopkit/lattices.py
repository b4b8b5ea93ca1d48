"""Speech lattices, under the names by which users import them."""

from chartparser.lattices import (
    Arc,
    Lattice,
    LatticeParse,
    LatticeParser,
    Scales,
    parse_lattice,
    read_lattices,
)

__all__ = [
    "Arc",
    "Lattice",
    "LatticeParse",
    "LatticeParser",
    "Scales",
    "parse_lattice",
    "read_lattices",
]
