"""Shader source: the files in shaders/, with includes pasted in and #defines overridden."""

import functools
import re
from collections.abc import Mapping

from glife.core.files import data_folder

Defines = Mapping[str, int | str]


def shader_sources(vertex: str, fragment: str, defines: Defines) -> tuple[str, str]:
    """Both stages, with each named #define given a new value. An unknown name is an error."""
    sources = [_read(vertex), _read(fragment)]
    for name, value in defines.items():
        line = re.compile(rf"^#define {name} .*$", re.MULTILINE)
        if not any(line.search(source) for source in sources):
            raise KeyError(f"neither {vertex} nor {fragment} defines {name}")
        sources = [line.sub(f"#define {name} {value}", source) for source in sources]
    return sources[0], sources[1]


def numbered(source: str) -> str:
    return "\n".join(f"{number:4} {line}" for number, line in enumerate(source.split("\n"), 1))


@functools.cache
def _read(name: str) -> str:
    text = (data_folder("shaders") / name).read_text(encoding="ascii")
    text = text.replace("\\\n", "")  # GLSL has line continuation only from version 420.
    return re.sub(r'^#include "(.+)"$', lambda match: _read(match[1]), text, flags=re.MULTILINE)
