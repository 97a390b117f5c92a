"""Undoing changes to the shot at a shared board, in order with the user's edits to the cells.

A *shot* is the keyframes and labels of a planned video. Each user has their own, which the host
never sees, whereas the host keeps the undo history of everyone's edits. The document's own undo
stack cannot serve, since a guest's is cleared whenever the board is fetched.
"""

from typing import NamedTuple

from glife.editor.document import Document
from glife.editor.shot_plan import ShotPlan


class _ShotStep(NamedTuple):
    """One change to the shot, which is named and merged as in `Document.change_shot`."""

    name: str
    before: ShotPlan
    after: ShotPlan
    merge_key: object


class SharedShotUndo:
    """The undo and redo stacks for a `document`'s shot, which take over from its own until `close`.

    In both stacks, None marks the place of a step that is undone elsewhere, such as an edit.
    """

    def __init__(self, document: Document) -> None:
        self._undo_stack: list[_ShotStep | None] = []
        self._redo_stack: list[_ShotStep | None] = []
        self._last_edit_id = ""
        self.attach(document)

    def attach(self, document: Document) -> None:
        """Go on with another document, which has the same shot."""
        self._document = document
        document.submit_shot_change = self._change_shot

    def restart(self, document: Document) -> None:
        """Go on with another document, which has a shot of its own, and forget all the steps."""
        self._undo_stack.clear()
        self._redo_stack.clear()
        self.attach(document)

    def note_edit(self, edit_id: str) -> None:
        """Record that the user has edited the cells. The parts of one drag share an id."""
        if edit_id != self._last_edit_id:
            self._last_edit_id = edit_id
            self._undo_stack.append(None)
            self._redo_stack.clear()

    def next_name(self, *, redo: bool, has_other_step: bool) -> str | None:
        """Return the name of the change to the shot that is next to undo or redo, if one is.

        `has_other_step` says whether there is any other kind of step to undo or redo. There may be
        none in spite of a mark, since the host keeps no step for an edit that changed nothing.
        """
        for step in reversed(self._redo_stack if redo else self._undo_stack):
            if step:
                return step.name
            if has_other_step:
                break
        return None

    def undo(self, *, redo: bool) -> None:
        """Undo or redo the change that `next_name` has named."""
        source, target = self._source_and_target(redo=redo)
        while (step := source.pop()) is None:
            pass
        target.append(step)
        self._document.set_shot(step.after if redo else step.before)

    def note_other_undo(self, *, redo: bool) -> None:
        """Record that another kind of step has been undone or redone."""
        source, target = self._source_and_target(redo=redo)
        if source and source[-1] is None:
            source.pop()
        target.append(None)

    def close(self) -> None:
        """Hand the shot back to the document, in which all these changes become one undo step."""
        document = self._document
        document.submit_shot_change = None
        if any(self._undo_stack):
            shot = document.shot
            document.set_shot(next(step.before for step in self._undo_stack if step))
            document.change_shot("Change the Shot", shot)

    def _change_shot(self, name: str, shot: ShotPlan, merge_key: object) -> None:
        """Replace the shot's plan as one undo step, as `Document.change_shot` does."""
        before = self._document.shot
        last = self._undo_stack[-1] if self._undo_stack and not self._redo_stack else None
        if last and merge_key is not None and last.merge_key == merge_key:
            before = last.before
            self._undo_stack.pop()
        if shot != before:
            self._undo_stack.append(_ShotStep(name, before, shot, merge_key))
        self._redo_stack.clear()
        self._document.set_shot(shot)

    def _source_and_target(
        self, *, redo: bool
    ) -> tuple[list[_ShotStep | None], list[_ShotStep | None]]:
        """Return the stack that a step leaves when it is undone or redone, and the one it joins."""
        if redo:
            return self._redo_stack, self._undo_stack
        return self._undo_stack, self._redo_stack
