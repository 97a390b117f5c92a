"""The GPU engine keeps bit-packed tiles in a pool, and steps them by a fragment or compute shader.

docs/gpu-engine.md explains the design and its words: tile, slot, pool, kernel, pass, batch and job.
"""

from glife.engine.gpu.engine import GpuEngine

__all__ = ["GpuEngine"]
