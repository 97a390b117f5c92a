"""Bind, with ctypes, the few OpenGL 3.3 calls that moderngl does not offer.

moderngl cannot draw into the layers of an array texture, ask whether a texture would fit, or say
what state another user of the context has left. The calls come from moderngl's own loader.
"""

import ctypes
from collections.abc import Callable
from ctypes import c_int, c_ubyte, c_uint, c_void_p
from typing import Any

import moderngl

# These are OpenGL's own constants, without their GL_ prefix.
FRAMEBUFFER = 0x8D40
READ_FRAMEBUFFER = 0x8CA8
READ_FRAMEBUFFER_BINDING = 0x8CAA
DRAW_FRAMEBUFFER = 0x8CA9
DRAW_FRAMEBUFFER_BINDING = 0x8CA6
FRAMEBUFFER_COMPLETE = 0x8CD5
COLOR_ATTACHMENT0 = 0x8CE0
COLOR = 0x1800
VIEWPORT = 0x0BA2
BLEND = 0x0BE2
CULL_FACE = 0x0B44
DEPTH_TEST = 0x0B71
DITHER = 0x0BD0
SCISSOR_TEST = 0x0C11
STENCIL_TEST = 0x0B90
RASTERIZER_DISCARD = 0x8C89
PROGRAM_POINT_SIZE = 0x8642
TEXTURE_2D_ARRAY = 0x8C1A
PROXY_TEXTURE_2D_ARRAY = 0x8C1B
TEXTURE_WIDTH = 0x1000
RGBA32UI = 0x8D70
RGBA_INTEGER = 0x8D99
UNSIGNED_INT = 0x1405


def function_loader(context: moderngl.Context) -> Callable[..., Any]:
    """Return a function that loads one of the context's OpenGL calls as a ctypes function.

    That function takes the call's name without its "gl", and then the types of its arguments.
    """
    address_of = context.mglo._context.load_opengl_function

    def load(name: str, *argument_types: Any, returns: Any = None) -> Any:
        return ctypes.CFUNCTYPE(returns, *argument_types)(address_of(f"gl{name}"))

    return load


class GlCalls:
    """The raw OpenGL 3.3 calls of one context, as attributes. `viewport` is glViewport."""

    def __init__(self, context: moderngl.Context) -> None:
        load = function_loader(context)
        self.gen_framebuffers = load("GenFramebuffers", c_int, c_void_p)
        self.delete_framebuffers = load("DeleteFramebuffers", c_int, c_void_p)
        self.bind_framebuffer = load("BindFramebuffer", c_uint, c_uint)
        self.attach_layer = load("FramebufferTextureLayer", c_uint, c_uint, c_uint, c_int, c_int)
        self.framebuffer_status = load("CheckFramebufferStatus", c_uint, returns=c_uint)
        self.draw_buffers = load("DrawBuffers", c_int, c_void_p)
        self.clear_unsigned = load("ClearBufferuiv", c_uint, c_int, c_void_p)
        self.clear_floats = load("ClearBufferfv", c_uint, c_int, c_void_p)
        self.viewport = load("Viewport", c_int, c_int, c_int, c_int)
        self.scissor = load("Scissor", c_int, c_int, c_int, c_int)
        self.flush = load("Flush")
        self.enable = load("Enable", c_uint)
        self.disable = load("Disable", c_uint)
        self.is_enabled = load("IsEnabled", c_uint, returns=c_ubyte)
        self._get_integerv = load("GetIntegerv", c_uint, c_void_p)
        self._tex_image_3d = load("TexImage3D", c_uint, *[c_int] * 6, c_uint, c_uint, c_void_p)
        self._get_level_parameter = load("GetTexLevelParameteriv", c_uint, c_int, c_uint, c_void_p)

    def get_integers(self, name: int) -> list[int]:
        """Return glGetIntegerv's value for the GL enum `name`, zero-padded to four integers."""
        values = (c_int * 4)()
        self._get_integerv(name, values)
        return list(values)

    def allocate_layers(self, target: int, width: int, height: int, layers: int) -> None:
        """Allocate RGBA32UI storage for the array texture bound to the GL enum `target`.

        Unlike moderngl's own allocation, this lets other threads run meanwhile.
        """
        size = width, height, layers
        self._tex_image_3d(target, 0, RGBA32UI, *size, 0, RGBA_INTEGER, UNSIGNED_INT, None)

    def layers_would_fit(self, width: int, height: int, layers: int) -> bool:
        """Return whether the driver accepts an RGBA32UI array of this size, allocating nothing."""
        self.allocate_layers(PROXY_TEXTURE_2D_ARRAY, width, height, layers)
        granted_width = c_int()
        self._get_level_parameter(
            PROXY_TEXTURE_2D_ARRAY, 0, TEXTURE_WIDTH, ctypes.byref(granted_width)
        )
        return granted_width.value > 0
