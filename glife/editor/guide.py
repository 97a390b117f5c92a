"""The guide to a first five minutes."""

from glife.editor.settings import Settings


class Guide:
    """The user's progress through the guide."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def offer_if_first_start(self) -> None:
        """Offer the guide, unless the user has started or declined it before."""
