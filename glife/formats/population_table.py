"""The CSV table of population by generation, which `glife run --stats` and the editor write."""

HEADER = "generation,population"


def format_row(generation: int, population: int) -> str:
    """Return a row of the table, without its newline. Every digit of each number is written."""
    return f"{generation},{population}"
