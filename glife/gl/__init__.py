"""OpenGL 3.3 core through moderngl: contexts, shaders, and things to draw into."""

from glife.gl.device import Device
from glife.gl.shader import Shader
from glife.gl.surfaces import Layers, Screen, Surface

__all__ = ["Device", "Layers", "Screen", "Shader", "Surface"]
