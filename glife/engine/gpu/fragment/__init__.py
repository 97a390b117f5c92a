"""The fragment kernel, for any OpenGL 3.3. Python plans each batch."""

from glife.engine.gpu.fragment.stepper import FragmentStepper

__all__ = ["FragmentStepper"]
