"""The editor in a notebook's cell. Importing this loads neither Jupyter nor a window toolkit.

`launch.widget` makes an `editor_widget.Widget`, whose editor runs on an `editor_thread`. Python
reaches the cells through `tab_engine`, and the page's `view.js` reaches the editor through
`channel`. `kernel` asks IPython which cell is running, and `still` has the picture that a saved
notebook keeps.
"""

from glife.ui.notebook.launch import widget

__all__ = ["widget"]
