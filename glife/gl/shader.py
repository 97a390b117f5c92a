"""Load and compile the files in shaders/, and draw with them: points, triangles or a viewport."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.system import ResourceError, data_folder

Defines = Mapping[str, int | str]  # New values for a shader's #defines, by name.

# Matches "layout(location = 0) in ivec4 edges;", and captures the size "4" and the name "edges".
_ATTRIBUTE_DECLARATION = re.compile(
    r"^layout\(location = \d+\) in (?:int|ivec(\d)) (\w+);", re.MULTILINE
)
# Matches "uniform int width, height;" outside a comment, and captures "width, height". It leaves
# out the length of an array.
_UNIFORM_DECLARATION = re.compile(r"^[^/\n]*\buniform \w+ ([\w, ]+)(?:\[\w+\])?;", re.MULTILINE)
# One triangle that covers the whole viewport, in clip coordinates.
_VIEWPORT_TRIANGLE = np.array([(-1, -1), (3, -1), (-1, 3)], np.int32)


class CompileError(ResourceError):
    """The graphics driver refused to compile a shader."""


class RenderTarget(Protocol):
    """Anything that a shader can draw into."""

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height in pixels."""

    def use(self, size: tuple[int, int] | None = None) -> None:
        """Bind this target for drawing, with a viewport of `size` at its origin (default: all)."""


class ShaderProgram:
    """A compiled program: a vertex and a fragment stage, or one compute stage.

    `files` names each stage's source file in shaders/, in that order.
    """

    def __init__(self, context: moderngl.Context, files: tuple[str, ...], defines: Defines) -> None:
        self._context = context
        self._sources = load_sources(files, defines)
        self._name = files[-1]
        declarations = _UNIFORM_DECLARATION.findall("\n".join(self._sources))
        self._declared_uniforms = {
            name.strip() for names in declarations for name in names.split(",")
        }
        link: Any = context.compute_shader if len(files) == 1 else context.program
        try:
            self.program: Any = link(*self._sources)
        except moderngl.Error as error:
            failure = CompileError(
                f"the graphics driver could not compile {self._name}; update the driver, "
                "or run with --debug and report what it prints"
            )
            failure.add_note("\n".join(map(_numbered_listing, self._sources)))
            raise failure from error
        # The uniforms and attributes that the driver kept. It drops those that go unused.
        self._active_members: dict[str, Any] = {name: self.program[name] for name in self.program}

    def bind(self, **uniforms: Any) -> None:
        """Set uniforms, and bind each texture among them to a texture unit.

        A uniform that the compiler optimised away is skipped. A uniform that the source does not
        declare at all raises KeyError. An array is given as a numpy array of its exact size.
        """
        next_unit = 0
        for name, value in uniforms.items():
            if name not in self._active_members:
                if name in self._declared_uniforms:
                    continue
                raise KeyError(f"there is no uniform {name} in {self._name}")
            if isinstance(value, np.ndarray):
                self._active_members[name].write(value.tobytes())
                continue
            if isinstance(value, moderngl.Texture | moderngl.TextureArray):
                value.use(next_unit)
                value = next_unit
                next_unit += 1
            self._active_members[name].value = value

    def release(self) -> None:
        """Free the program's GL objects."""
        self.program.release()


class Shader(ShaderProgram):
    """A vertex and a fragment stage, with a buffer of integer vertices to draw."""

    def __init__(self, context: moderngl.Context, files: tuple[str, ...], defines: Defines) -> None:
        super().__init__(context, files, defines)
        self._vertex_buffer = context.buffer(reserve=4, dynamic=True)
        declared = _ATTRIBUTE_DECLARATION.findall(self._sources[0])
        self._attributes = [(name, int(components or 1)) for components, name in declared]
        self._vertex_arrays: dict[int, moderngl.VertexArray] = {}  # By the integers in a vertex.
        self._vertex_count = 0
        self._integers_per_vertex = 0

    def load_vertices(self, vertices: NDArray[np.int32]) -> None:
        """Upload a row of integers for each vertex, in the order of the shader's attributes."""
        self._vertex_buffer.orphan(vertices.nbytes)
        self._vertex_buffer.write(np.ascontiguousarray(vertices))
        self._vertex_count, self._integers_per_vertex = vertices.shape

    def draw_points(self, target: RenderTarget, count: int | None = None, **uniforms: Any) -> None:
        """Draw the first `count` of the loaded vertices as points, or by default all of them."""
        target.use()
        self.bind(targetSize=target.size, **uniforms)
        self._vertex_array().render(moderngl.POINTS, self._vertex_count if count is None else count)

    def fill(
        self, target: RenderTarget, size: tuple[int, int] | None = None, **uniforms: Any
    ) -> None:
        """Shade every pixel of the target, or of a viewport of `size` at its origin.

        The vertex stage must be fill.vert.
        """
        if not self._vertex_count:
            self.load_vertices(_VIEWPORT_TRIANGLE)
        target.use(size)
        self.bind(**uniforms)
        self._vertex_array().render(moderngl.TRIANGLES, len(_VIEWPORT_TRIANGLE))

    def fill_patches(
        self,
        target: RenderTarget,
        size: tuple[int, int],
        corners: NDArray[np.int32] | None,
        **uniforms: Any,
    ) -> None:
        """Shade only some parts (*patches*) of a viewport of `size`.

        The patches are made of triangles. Each row of `corners` is a vertex's (x, y) in pixels, and
        every three rows are one triangle. None shades the whole viewport. The vertex stage must be
        patch.vert.
        """
        if corners is None:
            corners = np.array([(0, 0), (2 * size[0], 0), (0, 2 * size[1])], np.int32)
        if len(corners):
            self.load_vertices(corners)
            target.use(size)
            self.bind(viewportSize=size, **uniforms)
            self._vertex_array().render(moderngl.TRIANGLES, len(corners))

    def release(self) -> None:
        for array in self._vertex_arrays.values():
            array.release()
        self._vertex_buffer.release()
        super().release()

    def _vertex_array(self) -> moderngl.VertexArray:
        """Return the vertex array that fits the loaded vertices."""
        integers = self._integers_per_vertex
        if integers not in self._vertex_arrays:
            self._vertex_arrays[integers] = self._create_vertex_array(integers)
        return self._vertex_arrays[integers]

    def _create_vertex_array(self, integers_per_vertex: int) -> moderngl.VertexArray:
        """Create the vertex array for vertices of this length, skipping any unused attributes."""
        formats = []
        names = []
        integers_left = integers_per_vertex
        for name, components in self._attributes:
            if components > integers_left:
                continue
            integers_left -= components
            if name in self._active_members:
                formats.append(f"{components}i")
                names.append(name)
            else:
                formats.append(f"{4 * components}x")
        if integers_left:
            formats.append(f"{4 * integers_left}x")
        content = [(self._vertex_buffer, " ".join(formats), *names)]
        return self._context.vertex_array(self.program, content)


def load_sources(files: Sequence[str], defines: Defines) -> list[str]:
    """Return the source of each of a program's stages, with these #defines given new values.

    A #define that no stage has raises KeyError. The name VERSION stands for the #version.
    """
    sources = [_read(file) for file in files]
    for name, value in defines.items():
        directive = "version" if name == "VERSION" else rf"define {name}(?:\([\w, ]*\))?"
        definition = re.compile(rf"^(#{directive}) .*$", re.MULTILINE)
        if not any(definition.search(source) for source in sources):
            raise KeyError(f"there is no #define {name} in {' or '.join(files)}")
        sources = [definition.sub(rf"\1 {value}", source) for source in sources]
    return sources


@functools.cache
def _read(name: str) -> str:
    """Return a file of shaders/, with its #includes pasted in and its continued lines joined."""
    text = (data_folder("shaders") / name).read_text(encoding="ascii")
    text = text.replace("\\\n", "")  # GLSL has line continuation only from version 420.
    return re.sub(r'^#include "(.+)"$', lambda match: _read(match[1]), text, flags=re.MULTILINE)


def _numbered_listing(source: str) -> str:
    """Return the source with each line's number in front of it, to show with a compile error."""
    return "\n".join(f"{number:4} {line}" for number, line in enumerate(source.split("\n"), 1))
