"""The envelope: the cells that have been alive."""

from glife.editor.document import Document
from glife.editor.parts import NewEngine
from glife.engine import Engine


class Envelope:
    """The display of a document's envelope."""

    def __init__(self, new_engine: NewEngine) -> None:
        self._new_engine = new_engine

    def engine_to_draw(self, document: Document) -> Engine:
        """Return the engine whose cells show the document."""
        return document.engine

    def is_behind(self, document: Document) -> bool:
        """Return whether the envelope has yet to reach the document's present state."""
        return False

    def tick(self, document: Document, budget: float) -> None:
        """Follow the document, computing for about `budget` seconds."""

    def hide(self) -> None:
        """Stop showing the envelope, and free its engine."""
