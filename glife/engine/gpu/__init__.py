"""The GPU engine, which keeps bit-packed cells in textures and steps them with a shader.

docs/gpu-engine.md explains the design.
"""

from glife.engine.gpu.engine import GpuEngine

__all__ = ["GpuEngine"]
