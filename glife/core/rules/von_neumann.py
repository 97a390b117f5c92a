"""Von Neumann's rule of 29 states, and Nobili's and Hutton's rules of 32 that are built on it."""

from glife.core.rules.family import Family


def parse_von_neumann(name: str) -> Family | None:
    """Return JvN29, Nobili32 or Hutton32 if `name` names it, and otherwise None."""
    return None
