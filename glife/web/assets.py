"""Joining the files in `page/` into one script, and into one page that fetches nothing else."""

import base64
import functools
import hashlib
from importlib.resources import files
from string import Template
from typing import NamedTuple

# The parts of the editor's script, which share one scope. Each uses only those before it.
_EDITOR_SCRIPTS = "wire", "screen", "pointer", "keyboard", "notice", "transfers", "editor"


class Page(NamedTuple):
    """A whole HTML page, and the Content-Security-Policy that lets only its own code run."""

    html: bytes
    security_policy: str


@functools.cache
def editor_module() -> str:
    """Return the ES module that exports `mount`, which shows an editor in an HTML element."""
    return "\n".join(_read(f"{name}.js") for name in _EDITOR_SCRIPTS)


@functools.cache
def page(*, for_guest: bool) -> Page:
    """Return the page that fills a browser's tab. That for a guest first asks for a name."""
    script = editor_module() + "\n" + _read("connection.js")
    style = _read("page.css")
    role = "guest" if for_guest else "owner"
    html = Template(_read("page.html")).substitute(script=script, style=style, role=role)
    directives = (
        "default-src 'none'",
        f"script-src {_hash_source(script)}",
        f"style-src {_hash_source(style)}",
        "img-src data:",
        "connect-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
    )
    return Page(html.encode(), "; ".join(directives))


def _read(name: str) -> str:
    return files("glife.web").joinpath("page", name).read_text(encoding="utf-8")


def _hash_source(text: str) -> str:
    """Return the term of a Content-Security-Policy that allows this inline script or style."""
    digest = hashlib.sha256(text.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
