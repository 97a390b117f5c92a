"""The reference engine: a byte a cell, and short enough to be right by inspection.

It shares no packing, tiling, circuit or edge code with the GPU engine, which it exists to check.
"""

from glife.engine.reference.engine import ReferenceEngine

__all__ = ["ReferenceEngine"]
