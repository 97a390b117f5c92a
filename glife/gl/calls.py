"""The few OpenGL 3.3 calls that moderngl does not offer.

It cannot draw into the layers of an array texture, ask whether a texture would fit, or say what
state another user of the context has left. The calls come from moderngl's own loader.
"""

import ctypes
from collections.abc import Callable
from ctypes import c_int, c_ubyte, c_uint, c_void_p
from typing import Any

import moderngl

FRAMEBUFFER = 0x8D40
READ_FRAMEBUFFER, READ_FRAMEBUFFER_BINDING = 0x8CA8, 0x8CAA
DRAW_FRAMEBUFFER, DRAW_FRAMEBUFFER_BINDING = 0x8CA9, 0x8CA6
FRAMEBUFFER_COMPLETE = 0x8CD5
COLOR_ATTACHMENT0 = 0x8CE0
COLOR = 0x1800
VIEWPORT = 0x0BA2
BLEND, CULL_FACE, DEPTH_TEST, DITHER, SCISSOR_TEST = 0x0BE2, 0x0B44, 0x0B71, 0x0BD0, 0x0C11
STENCIL_TEST, RASTERIZER_DISCARD, PROGRAM_POINT_SIZE = 0x0B90, 0x8C89, 0x8642
TEXTURE_2D_ARRAY, PROXY_TEXTURE_2D_ARRAY, TEXTURE_WIDTH = 0x8C1A, 0x8C1B, 0x1000
RGBA32UI, RGBA_INTEGER, UNSIGNED_INT = 0x8D70, 0x8D99, 0x1405


def loader(context: moderngl.Context) -> Callable[..., Any]:
    """Gives a function of a call's name, without its "gl", and the types of its arguments."""
    address_of = context.mglo._context.load_opengl_function

    def load(name: str, *arguments: Any, returns: Any = None) -> Any:
        return ctypes.CFUNCTYPE(returns, *arguments)(address_of(f"gl{name}"))

    return load


class Calls:
    def __init__(self, context: moderngl.Context) -> None:
        load = loader(context)
        self.gen_framebuffers = load("GenFramebuffers", c_int, c_void_p)
        self.delete_framebuffers = load("DeleteFramebuffers", c_int, c_void_p)
        self.bind_framebuffer = load("BindFramebuffer", c_uint, c_uint)
        self.attach_layer = load("FramebufferTextureLayer", c_uint, c_uint, c_uint, c_int, c_int)
        self.framebuffer_status = load("CheckFramebufferStatus", c_uint, returns=c_uint)
        self.draw_buffers = load("DrawBuffers", c_int, c_void_p)
        self.clear_unsigned = load("ClearBufferuiv", c_uint, c_int, c_void_p)
        self.viewport = load("Viewport", c_int, c_int, c_int, c_int)
        self.scissor = load("Scissor", c_int, c_int, c_int, c_int)
        self.clear_floats = load("ClearBufferfv", c_uint, c_int, c_void_p)
        self.enable = load("Enable", c_uint)
        self.disable = load("Disable", c_uint)
        self.is_enabled = load("IsEnabled", c_uint, returns=c_ubyte)
        self._get_integers = load("GetIntegerv", c_uint, c_void_p)
        self._tex_image_3d = load("TexImage3D", c_uint, *[c_int] * 6, c_uint, c_uint, c_void_p)
        self._get_level = load("GetTexLevelParameteriv", c_uint, c_int, c_uint, c_void_p)

    def integers(self, name: int) -> list[int]:
        values = (c_int * 4)()
        self._get_integers(name, values)
        return list(values)

    def size_layers(self, target: int, width: int, height: int, layers: int) -> None:
        """Give the bound array its RGBA32UI storage. Unlike moderngl, this lets threads run."""
        size = width, height, layers
        self._tex_image_3d(target, 0, RGBA32UI, *size, 0, RGBA_INTEGER, UNSIGNED_INT, None)

    def layers_would_fit(self, width: int, height: int, layers: int) -> bool:
        """Whether the driver would try an RGBA32UI array of this size. It allocates nothing."""
        self.size_layers(PROXY_TEXTURE_2D_ARRAY, width, height, layers)
        granted = c_int()
        self._get_level(PROXY_TEXTURE_2D_ARRAY, 0, TEXTURE_WIDTH, ctypes.byref(granted))
        return granted.value > 0
