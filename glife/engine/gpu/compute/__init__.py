"""The compute kernel, for OpenGL 4.3. The GPU plans its own passes, and Python only adds tiles."""

from glife.engine.gpu.compute.census import ComputeCensus
from glife.engine.gpu.compute.stepper import ComputeStepper
from glife.engine.gpu.compute.store import ComputeStore

__all__ = ["ComputeCensus", "ComputeStepper", "ComputeStore"]
