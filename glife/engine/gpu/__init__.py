"""The GPU engine: a pool of bit-packed tiles, stepped by a fragment or a compute shader."""

from glife.engine.gpu.engine import GpuEngine

__all__ = ["GpuEngine"]
