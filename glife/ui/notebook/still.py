"""A widget's outputs, and the *still* picture of its cells that a saved notebook keeps in them.

Frames travel in messages that no notebook stores. So an exported notebook shows the still, and so
does one that is opened after its kernel has ended.
"""

import base64
import secrets
from typing import Any

from IPython.display import display

from glife.ui.notebook.kernel import has_kernel

# Where JupyterLab has no kernel for a widget, it writes an error and ignores the output's picture.
# This second output, which shows nothing itself, draws the picture in place of that error.
_STAND_IN = """<style>
.jp-OutputArea-child:has(.{name}) {{ display: none; }}
.jp-OutputArea-child:has(+ * .{name}) > .jupyter-widgets:not(:has(*)) {{
  content: url(data:image/png;base64,{png}); width: auto; flex: none;
}}
</style><span class="{name}"></span>"""


class Outputs:
    """All the outputs in which one widget has been displayed."""

    def __init__(self) -> None:
        self._name = f"glife-{secrets.token_hex(8)}"
        self._count = 0  # Of the live views that have been displayed.

    def display(self, data: dict[str, Any], metadata: dict[str, Any], *, is_live: bool) -> None:
        """Add an output to the running cell. `data` has the widget in each of its media types."""
        if not (is_live and has_kernel()):
            display(data, metadata=metadata, raw=True)
            return
        self._count += 1
        name = f"{self._name}-{self._count}"
        html = _STAND_IN.format(name=name, png=base64.b64encode(data["image/png"]).decode())
        display(data, metadata=metadata, raw=True, display_id=name)
        display({"text/html": html, "text/plain": ""}, raw=True, display_id=f"{name}-stand-in")

    def replace(self, data: dict[str, Any]) -> None:
        """Show `data` in place of every live view."""
        for number in range(1, self._count + 1):
            name = f"{self._name}-{number}"
            display(data, raw=True, display_id=name, update=True)
            display({"text/plain": ""}, raw=True, display_id=f"{name}-stand-in", update=True)
        self._count = 0
