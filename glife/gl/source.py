"""Shader source: the files in shaders/, with includes pasted in and #defines overridden."""

import functools
import re
from collections.abc import Mapping, Sequence

from glife.system import data_folder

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
