"""HashLife. Cells can be held, drawn, edited and saved with numpy alone; a step loads numba."""

from glife.engine.hashlife.engine import HashLifeEngine

__all__ = ["HashLifeEngine"]
