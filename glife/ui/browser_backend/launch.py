"""The editor of `glife view --browser`: its device, its server, and opening its address."""

import contextlib
import html
import os
import sys
import webbrowser
from collections.abc import Callable

from glife.editor import Editor
from glife.editor.settings import SettingsFile
from glife.engine import EngineName
from glife.formats import ReadResult
from glife.gl import Device
from glife.sharing.listening import ListenConfig, Listener
from glife.system import log_warning
from glife.system.files import home_folder
from glife.system.tasks import run_in_thread
from glife.ui.browser_backend.editor import BrowserEditor
from glife.ui.browser_backend.server import PageServer


class ServedEditor:
    """An editor with no window, and the server that shows it in a browser.

    It is used as an `EditorWindow` is. `theme` names a colour scheme, or is None for the user's
    usual one. The other arguments are those of `EditorApp`.
    """

    def __init__(
        self,
        config: ListenConfig,
        theme: str | None,
        memory: int | None,
        engine_name: EngineName | None,
        threads: int | None,
    ) -> None:
        with contextlib.ExitStack() as stack:
            self._listener = stack.enter_context(contextlib.closing(Listener(config)))
            device = stack.enter_context(contextlib.closing(Device.open()))
            self._editor = BrowserEditor(
                device,
                SettingsFile(home_folder()),
                memory=memory,
                engine_name=engine_name,
                threads=threads,
            )
            stack.callback(self._editor.close)
            self.app = self._editor.app
            self.app.editor.appearance.choose_theme(theme or self.app.editor.settings.theme)
            self._resources = stack.pop_all()

    def open(
        self,
        read_result: ReadResult,
        source: str | None = None,
        *,
        run: bool,
        on_open: Callable[[Editor], object] | None = None,
    ) -> None:
        """Open the first pattern, as `EditorApp.open` does. If that fails, free everything."""
        try:
            self._editor.open(read_result, source, run=run, on_open=on_open)
        except BaseException:
            self._resources.close()
            raise

    def run(self) -> None:
        """Print the address, serve until the user quits or interrupts, and free everything."""
        with self._resources, contextlib.closing(PageServer(self._listener, self._editor)):
            try:
                self._announce()
                self._editor.run()
            finally:
                self._editor.close()  # While the server can still tell the page.

    def _announce(self) -> None:
        """Print the address, and open it if this computer has a desktop."""
        invitation = self._listener.invitation
        print(invitation.link, flush=True)
        if invitation.fingerprint:
            log_warning(
                "a browser will warn of the self-signed certificate; go on only if its SHA-256 "
                f"fingerprint is {invitation.fingerprint}"
            )
        if not _has_desktop():
            return
        # Other users can read a browser's command line, so it names a private file that leads on.
        redirect = self._editor.folder / "open-glife.html"
        link = html.escape(invitation.link)
        redirect.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={link}">')
        run_in_thread(lambda: webbrowser.open(redirect.as_uri()), "browser", daemon=True)


def _has_desktop() -> bool:
    """Return whether the user sits at a screen of this computer."""
    if "SSH_CONNECTION" in os.environ:
        return False
    return sys.platform != "linux" or bool(
        os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    )
