"""The compute kernel, for OpenGL 4.3. The GPU plans its own passes, and Python only adds tiles."""

from glife.engine.gpu.compute.densities import ComputeDensities
from glife.engine.gpu.compute.stepper import ComputeStepper, PassCounts
from glife.engine.gpu.compute.store import ComputeStore

__all__ = ["ComputeDensities", "ComputeStepper", "ComputeStore", "PassCounts"]
