"""Changing cells by hand: the tools, their shapes, and the selection."""

from glife.editor.drawing.floating import Floating
from glife.editor.drawing.hand import Hand, Toolbox
from glife.editor.drawing.selection import Selection
from glife.editor.drawing.shapes import Cell
from glife.editor.drawing.tools import TOOLS, Moving, Shaping

__all__ = ["TOOLS", "Cell", "Floating", "Hand", "Moving", "Selection", "Shaping", "Toolbox"]
