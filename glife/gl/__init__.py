"""Use OpenGL 3.3 core through moderngl: contexts, shaders, and targets to draw into."""

from glife.gl.device import Device
from glife.gl.shader import Shader
from glife.gl.surfaces import LayeredTexture, Screen, Surface

__all__ = ["Device", "LayeredTexture", "Screen", "Shader", "Surface"]
