"""One board, or one duel, for several people. Only edits travel, since Life is deterministic.

The host puts everything in one order, and each guest carries it out on an engine of its own.
"""

from glife.sharing.api import Guest, Host, host, join

__all__ = ["Guest", "Host", "host", "join"]
