"""Speech lattices, under the names by which users import them."""

from chartparser.lattices.lattice import Arc, Lattice
from chartparser.lattices.parsing import LatticeParse, LatticeParser, Scales, parse_lattice
from chartparser.lattices.reading import read_lattices

__all__ = [
    "Arc",
    "Lattice",
    "LatticeParse",
    "LatticeParser",
    "Scales",
    "parse_lattice",
    "read_lattices",
]
