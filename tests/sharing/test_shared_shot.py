"""Keyframes and labels at a shared board, which are each user's own."""

import pytest

from glife.api import snapshot_of
from glife.editor.commands import labels
from glife.system import run_to_end
from tests.sharing.network import wait_until
from tests.sharing.test_editors import BLOCK, settle
from tests.support import GLIDER


@pytest.mark.parametrize("who", [0, 1], ids=["host", "guest"])
def test_changes_to_the_shot_are_undone_in_order_with_ones_own_edits(editors, who):
    user = editors[who]
    other = editors[1 - who]
    tab = user.editor.tab

    def state():
        settle(*editors)
        return user.cells.clipped((-5, -5, 20, 20)), tab.document.shot

    def type_a_caption():
        for text in "H", "Hi":
            user.storyboard.change_keyframe(0, caption=text)

    other.click(50, 50)
    states = [state()]
    for change in (
        lambda: user.do("add-keyframe"),
        lambda: user.click(9, 9),
        type_a_caption,
        lambda: labels.add_label(tab, "Block", (0, 0)),
        lambda: user.click(7, 7),
        lambda: user.storyboard.remove_keyframe(0),
    ):
        change()
        states.append(state())
    assert user.actions.label("undo") == "Undo Delete a Keyframe"
    for expected in reversed(states[:-1]):
        user.do("undo")
        assert state() == expected
    assert not user.actions.enabled("undo")
    for expected in states[1:]:
        user.do("redo")
        assert state() == expected
    assert user.cells.population == BLOCK.population + 3


def test_a_guest_keeps_a_saved_shot_when_the_host_opens_another_pattern(editors):
    host, guest = editors
    tab = guest.editor.tab
    guest.do("add-keyframe")
    shot = tab.document.shot
    tab.document.note_shot_saved(shot)
    run_to_end(host.editor.tab.iter_open(snapshot_of(GLIDER)))
    wait_until(lambda: guest.cells == GLIDER, host, guest)
    assert (tab.document.shot, tab.document.has_unsaved_shot) == (shot, False)
    guest.do("undo")
    assert not tab.document.shot.keyframes


def test_changes_made_while_sharing_can_be_undone_after_leaving(editors):
    _, guest = editors
    guest.do("add-keyframe", "add-keyframe")
    guest.editor.tab.leave_session()
    guest.do("undo")
    assert not guest.storyboard.keyframes
    guest.do("redo")
    assert len(guest.storyboard.keyframes) == 2


def test_a_guests_shot_keeps_its_theme_when_the_host_opens_another_pattern(editors):
    host, guest = editors
    guest.do("add-keyframe", "theme-ember")
    document = guest.editor.tab.document
    host.open(GLIDER)
    if host.dialog:
        host.answer("Discard")
    settle(*editors)
    assert guest.editor.tab.document is not document
    assert guest.editor.tab.document.cell_style.theme.name == "ember"
