"""The editor's questions, each put as a modal form."""

from glife.ui.dialogs.modal import DialogBox

__all__ = ["DialogBox"]
