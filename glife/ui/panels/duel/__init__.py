"""The duel, which takes the whole window: its board, and the score and rules beside that."""

from glife.ui.panels.duel.screen import DuelScreen

__all__ = ["DuelScreen"]
