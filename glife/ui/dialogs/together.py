"""The dialogs for sharing and for joining."""

from imgui_bundle import imgui

from glife.core.limits import parse_whole
from glife.editor.commands import together
from glife.editor.dialogs import Join, Share
from glife.sharing.invitations import EVERYWHERE, LOOPBACK, checked_name, parse_invitation
from glife.sharing.server import Door
from glife.ui.dialogs.form import Form

_REACHES = {
    "This computer only": (LOOPBACK, "Others can still come in through an SSH tunnel."),
    "Anyone on the network who has the invitation": (
        EVERYWHERE,
        "It is encrypted. Whoever has the invitation can join.",
    ),
}


class ShareForm(Form[Share]):
    width = 500

    def set_up(self) -> None:
        self._name, self._port, self._reach = self.editor.settings.name, "", next(iter(_REACHES))

    def draw(self) -> None:
        self._name = self.field("Your name", self._name, "Host")
        self._port = self.field("Port", self._port, "Any free one")
        imgui.spacing()
        imgui.text("Who may reach it?")
        for reach in _REACHES:
            if imgui.radio_button(reach, reach == self._reach):
                self._reach = reach
        door = self.checked(self._read, lambda _: _REACHES[self._reach][1])
        self.confirm(
            "Share",
            door,
            lambda door: together.share(self.editor, door, self._name, duel=self.dialog.duel),
        )

    def _read(self) -> Door:
        checked_name(self._name, "")
        return Door(_REACHES[self._reach][0], parse_whole(self._port.strip() or "0", least=0))


class JoinForm(Form[Join]):
    width = 600

    def set_up(self) -> None:
        self._invitation, self._name = "", self.editor.settings.name

    def draw(self) -> None:
        self._invitation = self.field("Invitation", self._invitation, "Paste it here")
        self._name = self.field("Your name", self._name, "Guest")
        place = self.checked(self._read, lambda place: place and f"This is at {place}.")
        self.confirm(
            "Join",
            place or None,
            lambda _: together.join(self.editor, self._invitation, self._name),
        )

    def _read(self) -> str:
        checked_name(self._name, "")
        return parse_invitation(self._invitation).place if self._invitation.strip() else ""
