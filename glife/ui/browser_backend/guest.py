"""The process that runs the editor of one guest in a browser, on the host's computer.

The host starts it in an empty folder, and relays the page's messages through its standard input
and output, as `sharing.guest_pipes` describes. It ends when the guest does, or the host.
"""

import contextlib
import functools
import os
import shutil
import sys
import threading
import traceback
import urllib.parse
from pathlib import Path
from typing import BinaryIO

import msgspec

from glife.core import Snapshot
from glife.editor import Editor
from glife.editor.commands import sharing
from glife.editor.settings import SettingsFile
from glife.formats import ReadResult
from glife.gl import Device
from glife.sharing.client import Client
from glife.sharing.guest_pipes import HEADER, STOPPED_REASON, GuestSetup, RecordKind, encode_record
from glife.system import GlifeError, NoGLError, run_to_end
from glife.system.files import home_folder
from glife.system.interrupts import exit_at_once
from glife.system.tasks import run_in_thread
from glife.ui.browser_backend.confinement import confine
from glife.ui.browser_backend.editor import BrowserEditor
from glife.ui.browser_backend.viewer import Viewer

_NICENESS = 5  # The host's own work comes first.


class _HostPipes:
    """The pipes to the host, which carry the messages of one page after another."""

    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._write_lock = threading.Lock()

    def read_setup(self) -> GuestSetup:
        """Return what the host sends first."""
        return msgspec.json.decode(self._incoming.readline(), type=GuestSetup)

    def write(self, kind: RecordKind, connection_number: int, data: bytes) -> None:
        """Send a record, unless the host has gone. Any thread may call this."""
        with self._write_lock, contextlib.suppress(OSError):
            self._outgoing.write(encode_record(kind, connection_number, data))
            self._outgoing.flush()

    def relay_to(self, editor: BrowserEditor) -> None:
        """Give the editor the host's records until there are no more, and then stop it."""
        viewer: Viewer | None = None
        viewer_number = None
        try:
            while len(header := self._incoming.read(HEADER.size)) == HEADER.size:
                kind, number, length = HEADER.unpack(header)
                data = self._incoming.read(length)
                if kind == RecordKind.OPENED:
                    viewer = self._connect(editor, number)
                    viewer_number = number
                elif viewer and number == viewer_number:
                    if kind == RecordKind.MESSAGE:
                        viewer.receive(data)
                    else:
                        viewer.disconnect()
        finally:
            editor.stop()

    def _connect(self, editor: BrowserEditor, number: int) -> Viewer:
        return editor.connect(
            functools.partial(self.write, RecordKind.MESSAGE, number),
            lambda reason: self.write(RecordKind.CLOSED, number, reason.encode()),
        )


def _serve(pipes: _HostPipes, setup: GuestSetup) -> str:
    """Join the host, and run the editor while the guest is there. Return why that ended."""
    try:
        device = Device.open()
    except NoGLError:
        return "the host's computer has no OpenGL to draw with; install glife, and run glife join"
    with contextlib.closing(Client(setup.invitation, setup.name, setup.memory)) as client:

        def enter_session(editor: Editor) -> None:
            run_to_end(sharing.iter_enter_session(editor, client))

        settings_file = SettingsFile(home_folder())
        editor = BrowserEditor(device, settings_file, memory=setup.memory, threads=1, is_guest=True)
        editor.open(ReadResult(Snapshot()), run=False, on_open=enter_session)
        confine(Path(setup.folder), urllib.parse.urlsplit(setup.invitation).port)
        run_in_thread(functools.partial(pipes.relay_to, editor), "relay", daemon=True)
        editor.run(until=lambda: bool(client.end_reason))
        return client.end_reason or "you have left"


def main() -> None:
    """Serve the guest, tell the host why that ended, and remove the guest's folder."""
    # A library that printed would corrupt the records, so they get a descriptor of their own.
    outgoing = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    pipes = _HostPipes(sys.stdin.buffer, outgoing)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    setup = pipes.read_setup()
    reason = STOPPED_REASON
    try:
        reason = _serve(pipes, setup)
    except GlifeError as error:  # Its text may have one of the host's paths.
        reason = "the host's computer could not run an editor for you"
        print(f"glife: a guest's editor failed: {error}", file=sys.stderr, flush=True)
    except Exception:
        traceback.print_exc()
    finally:
        pipes.write(RecordKind.ENDED, 0, reason.encode())
        shutil.rmtree(setup.folder, ignore_errors=True)  # The host cannot, if it was killed.
        # Nothing is left to save. An ordinary exit would wait for any job, and then abort because
        # the relay's thread holds standard input.
        exit_at_once(0)


if __name__ == "__main__":
    main()
