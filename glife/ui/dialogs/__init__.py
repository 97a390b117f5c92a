"""The modal dialogs: one form for each kind of `glife.editor.Dialog`."""

from glife.ui.dialogs.modal import DialogBox

__all__ = ["DialogBox"]
