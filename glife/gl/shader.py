"""A compiled program, and the ways that glife draws: a point a tile, a rectangle, or patches."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import moderngl
import numpy as np
from numpy.typing import NDArray

from glife.system import ResourceError, data_folder

# Shader source: the files in shaders/, with includes pasted in and #defines overridden.

Defines = Mapping[str, int | str]


def shader_sources(files: Sequence[str], defines: Defines) -> list[str]:
    """A program's stages, with each named #define given a new value. An unknown one is an error."""
    sources = [_read(file) for file in files]
    for name, value in defines.items():
        line = re.compile(rf"^(#define {name}(?:\([\w, ]*\))?) .*$", re.MULTILINE)
        if not any(line.search(source) for source in sources):
            raise KeyError(f"there is no #define {name} in {' or '.join(files)}")
        sources = [line.sub(rf"\1 {value}", source) for source in sources]
    return sources


def numbered(source: str) -> str:
    return "\n".join(f"{number:4} {line}" for number, line in enumerate(source.split("\n"), 1))


@functools.cache
def _read(name: str) -> str:
    text = (data_folder("shaders") / name).read_text(encoding="ascii")
    text = text.replace("\\\n", "")  # GLSL has line continuation only from version 420.
    return re.sub(r'^#include "(.+)"$', lambda match: _read(match[1]), text, flags=re.MULTILINE)


_ATTRIBUTE = re.compile(r"^layout\(location = \d+\) in (?:int|ivec(\d)) (\w+);", re.MULTILINE)
_UNIFORMS = re.compile(r"^[^/\n]*\buniform \w+ ([\w, ]+);", re.MULTILINE)
_OVER_THE_VIEWPORT = np.array([(-1, -1), (3, -1), (-1, 3)], np.int32)


class CompileError(ResourceError):
    """The driver refused a shader."""


class Target(Protocol):
    @property
    def size(self) -> tuple[int, int]: ...

    def use(self, size: tuple[int, int] | None = None) -> None:
        """Draw into this from now on: all of it, or a corner of `size`."""


class Program:
    """A compiled program: a vertex and a fragment stage, or one compute stage."""

    def __init__(self, context: moderngl.Context, files: tuple[str, ...], defines: Defines) -> None:
        self._context, self._sources = context, shader_sources(files, defines)
        self._name = files[-1]
        declarations = _UNIFORMS.findall("\n".join(self._sources))
        self._declared = {name.strip() for names in declarations for name in names.split(",")}
        link: Any = context.compute_shader if len(files) == 1 else context.program
        try:
            self.program: Any = link(*self._sources)
        except moderngl.Error as error:
            failure = CompileError(
                f"the graphics driver could not compile {self._name}; update the driver, "
                "or run with --debug and report what it prints"
            )
            failure.add_note("\n".join(map(numbered, self._sources)))
            raise failure from error
        self._uniforms: dict[str, Any] = {name: self.program[name] for name in self.program}

    def bind(self, **uniforms: Any) -> None:
        """Set uniforms, giving each texture a unit. One that no variant declares is an error."""
        unit = 0
        for name, value in uniforms.items():
            if name not in self._uniforms:
                if name in self._declared:  # The driver drops what this variant does not use.
                    continue
                raise KeyError(f"there is no uniform {name} in {self._name}")
            if isinstance(value, moderngl.Texture | moderngl.TextureArray):
                value.use(unit)
                value, unit = unit, unit + 1
            self._uniforms[name].value = value

    def release(self) -> None:
        self.program.release()


class Shader(Program):
    def __init__(self, context: moderngl.Context, files: tuple[str, ...], defines: Defines) -> None:
        super().__init__(context, files, defines)
        self._buffer = context.buffer(reserve=4, dynamic=True)
        declared = _ATTRIBUTE.findall(self._sources[0])
        self._attributes = [(name, int(size or 1)) for size, name in declared]
        self._arrays: dict[int, moderngl.VertexArray] = {}
        self._loaded, self._columns = 0, 0

    def load(self, vertices: NDArray[np.int32]) -> None:
        """Take a row of integers for each point, in the order that the shader declares."""
        self._buffer.orphan(vertices.nbytes)
        self._buffer.write(np.ascontiguousarray(vertices))
        self._loaded, self._columns = vertices.shape

    def draw_points(self, target: Target, count: int | None = None, **uniforms: Any) -> None:
        """Draw the first `count` of the points that were loaded, or all."""
        target.use()
        self.bind(targetSize=target.size, **uniforms)
        self._vertex_array().render(moderngl.POINTS, self._loaded if count is None else count)

    def fill(self, target: Target, size: tuple[int, int] | None = None, **uniforms: Any) -> None:
        """With fill.vert: draw all of the target, or a corner of `size`."""
        if not self._loaded:
            self.load(_OVER_THE_VIEWPORT)
        target.use(size)
        self.bind(**uniforms)
        self._vertex_array().render(moderngl.TRIANGLES, len(_OVER_THE_VIEWPORT))

    def fill_patches(
        self,
        target: Target,
        size: tuple[int, int],
        corners: NDArray[np.int32] | None,
        **uniforms: Any,
    ) -> None:
        """With patch.vert: draw these triangles, or with None the whole of `size`."""
        if corners is None:
            corners = np.array([(0, 0), (2 * size[0], 0), (0, 2 * size[1])], np.int32)
        if len(corners):
            self.load(corners)
            target.use(size)
            self.bind(viewportSize=size, **uniforms)
            self._vertex_array().render(moderngl.TRIANGLES, len(corners))

    def release(self) -> None:
        for array in self._arrays.values():
            array.release()
        self._buffer.release()
        super().release()

    def _vertex_array(self) -> moderngl.VertexArray:
        """A driver drops the attributes that a variant never uses, so those become padding."""
        if self._columns not in self._arrays:
            forms, names, left = [], [], self._columns
            for name, size in self._attributes:
                if size <= left:
                    used = name in self._uniforms
                    forms.append(f"{size}i" if used else f"{4 * size}x")
                    names += [name] * used
                    left -= size
            layout = " ".join(forms + [f"{4 * left}x"] * bool(left))
            content = [(self._buffer, layout, *names)]
            self._arrays[self._columns] = self._context.vertex_array(self.program, content)
        return self._arrays[self._columns]
