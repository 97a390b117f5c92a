"""The web page that shows the editor in a browser, and the messages that it exchanges with it.

The page has no Life of its own. It draws the frames that it is sent, and sends back its user's
input. `page/` holds its HTML and JavaScript, `assets` puts those together, `messages` is the wire
format, and `requests` decides what an HTTP request is answered with.
"""

from glife.web.assets import editor_module

__all__ = ["editor_module"]
