"""Sharing one board, or one duel, between several people over WebSocket.

Guests send requests. The host applies them in one order and broadcasts the resulting updates,
which each guest applies to an engine of its own. Life is deterministic, so a running board needs
only its edits and generation numbers to be sent, and not its cells.
"""

from glife.sharing.api import Guest, Host, host, join

__all__ = ["Guest", "Host", "host", "join"]
