"""The notations of MCell's games that no other program uses."""

from glife.core.rules.family import Family


def parse_mcell_game(name: str) -> Family | None:
    """Return the rule that one of MCell's notations names, or None for any other name."""
    return None
