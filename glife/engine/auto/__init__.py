"""The engine that holds the others, and moves the cells to whichever is faster."""

from glife.engine.auto.engine import AutoEngine
from glife.engine.auto.stable import Stable, has_room

__all__ = ["AutoEngine", "Stable", "has_room"]
