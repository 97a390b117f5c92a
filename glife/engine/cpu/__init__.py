"""The CPU engine: small tiles, stepped in vector registers on every core. It loads numba late."""

from glife.engine.cpu.engine import CpuEngine

__all__ = ["CpuEngine"]
