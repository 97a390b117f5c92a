"""An editor with no window, worked through its named actions and its pointer."""

import time
from pathlib import Path

import numpy as np

from glife import Pattern
from glife.api import snapshot_of
from glife.editor import Actions, Capture, Editor, Storyboard
from glife.editor.commands import destination, opening
from glife.editor.settings import SettingsFile
from glife.engine import engine_for
from glife.formats import ReadResult
from glife.render import Camera
from glife.system import user_path

# What `glife search --soups 60 --seed k_a --symmetry D4_+1` wrote.
HAUL_FILE = Path(__file__).parent / "stored" / "search.json"
_TIMEOUT_SECONDS = 600  # A thread may have to wait for numba to compile.


class EditorDriver:
    """A driver for an editor with no window, which also stands in for the system's clipboard."""

    def __init__(self, home, device=None, new_engine=None, engine=None, memory=None, browser=None):
        """Use the numpy engine, unless a device is given."""
        self.text = ""
        self.editor = Editor(
            new_engine
            or (
                lambda pattern, name: engine_for(
                    pattern, device, name, memory, switchable=bool(device)
                )
            ),
            self,
            SettingsFile(home),
            (800, 600),
            memory,
            engine_name=engine or (None if device else "numpy"),
            browser=browser,
        )
        self.capture = Capture(self.editor, lambda size, theme: np.zeros(size[::-1], np.uint8))
        self.storyboard = Storyboard(self.editor)
        self.actions = Actions(self.editor, self.capture, self.storyboard)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.editor.shut_down()

    def get_clipboard_text(self):
        return self.text

    def set_clipboard_text(self, text):
        self.text = text

    @property
    def cells(self):
        """The tab's cells as a pattern, which has the tab's rule only if its states need that."""
        engine = self.editor.tab.engine
        cells = engine.read()
        return Pattern(cells, rule=engine.rule) if cells.max_state > 1 else Pattern(cells)

    @property
    def errors(self):
        return [message.text for message in self.editor.messages.recent if message.error]

    def wait(self):
        """Tick until the current job, whatever waits for it and any identification are done."""
        editor = self.editor
        while editor.active_screen.jobs.current or editor.has_waiting_work:
            editor.tick(0, 0.05)
        while editor.tab.identification.pending:
            editor.tab.identification.wait(0.01)
            editor.tick(0, 0.05)

    def tick_until(self, condition):
        """Tick until another thread has made `condition` true."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"the condition never became true: {self.errors}"
            time.sleep(0.005)
            self.editor.tick(0, 0.01)

    def do(self, *names):
        """Perform some actions by name, waiting for each."""
        for name in names:
            self.actions.perform(name)
            self.wait()

    def go_to(self, generation):
        self.editor.tab.session.go_to(generation)
        self.wait()

    def open(self, source):
        """Open a pattern or a name. A tab that has the file is closed, so that it is read again."""
        if isinstance(source, Pattern):
            opening.open_from_reader(self.editor, lambda: ReadResult(snapshot_of(source)))
        else:
            holder = destination.find_tab_with_file(self.editor, user_path(source))
            if holder and not holder.session.is_shared:
                self.editor.close_tab(holder)
            opening.open_by_name(self.editor, source)
        self.wait()

    @property
    def dialog(self):
        return self.editor.dialogs.current

    def answer(self, button):
        self.editor.dialogs.answer(self.dialog.answers[button])
        self.wait()

    def choose(self, path):
        """Answer the open file browser with `path`."""
        self.editor.dialogs.choose_file(path)
        self.wait()

    def upload(self, name, data):
        """Upload a file from the fake browser."""
        path = self.editor.browser.store_upload(name, data)
        with self.editor.messages.report_errors():
            opening.receive_files(self.editor, [str(path)])
        self.wait()

    def download(self, name):
        """Answer the open file browser with a download of this name."""
        self.editor.dialogs.choose_download(name)
        self.wait()

    def compare(self, index=-1):
        """Start a comparison with this item of the list, which by default is the last other tab."""
        self.do("compare")
        choice = self.dialog
        self.editor.dialogs.answer(lambda: choice.on_chosen(choice.items[index]))
        self.wait()

    def point(self, x, y):
        """Move the pointer to a cell."""
        view = self.editor.tab.viewport
        view.camera = view.target = Camera(0, 0, 4, view.hexagonal)
        self.editor.tab.controller.move_pointer(view.camera.pixel_at(x + 0.5, y + 0.5, view.size))

    def drag(self, tool, first, *rest):
        """Drag with a tool through some cells."""
        self.do(tool)
        self.point(*first)
        self.editor.tab.press()
        for cell in rest:
            self.point(*cell)
        self.editor.tab.controller.release()

    def click(self, x, y):
        self.drag(self.editor.tools.tool, (x, y))
