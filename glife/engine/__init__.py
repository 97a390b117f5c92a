"""Cells that evolve: the Engine protocol, edits, and choosing an engine. It loads no GL."""

from glife.engine.densities import Densities
from glife.engine.edits import Edit
from glife.engine.protocol import ANSWER_WITHIN, Drawable, Engine, EngineName, Stride
from glife.engine.registry import engine_for, room_in, trying_kernels

__all__ = [
    "ANSWER_WITHIN",
    "Densities",
    "Drawable",
    "Edit",
    "Engine",
    "EngineName",
    "Stride",
    "engine_for",
    "room_in",
    "trying_kernels",
]
