"""Cells that evolve: the Engine protocol, its two implementations, and the Universe on top."""
