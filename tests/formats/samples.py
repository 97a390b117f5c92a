from pathlib import Path

from glife import Pattern
from glife.api import pattern_of
from glife.formats import ReadOptions, read_pattern

FIXTURES = Path(__file__).parent / "fixtures"
GLIDER = Pattern.from_cells([(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)])


def read(data, **options):
    return pattern_of(read_pattern(data, "the file", ReadOptions(**options)).pattern)


def cells_of(pattern):
    return {(x, y) for x, y in pattern.cells().tolist()}


def fixture(name):
    return (FIXTURES / name).read_bytes()
