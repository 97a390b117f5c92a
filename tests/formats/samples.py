"""The sample files, and the helpers that the tests of the formats share."""

from pathlib import Path

from glife import Pattern
from glife.api import pattern_of
from glife.formats import ReadOptions, read_pattern

FIXTURES = Path(__file__).parent / "fixtures"
GLIDER = Pattern.from_cells([(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)])


def read(data, **options):
    """Read text or bytes as a Pattern, with these fields of ReadOptions."""
    return pattern_of(read_pattern(data, "the file", ReadOptions(**options)).pattern)


def cells_of(pattern):
    """Return the set of the live cells' coordinates."""
    return {(x, y) for x, y in pattern.cells().tolist()}


def fixture(name):
    """Return the bytes of a sample file."""
    return (FIXTURES / name).read_bytes()
