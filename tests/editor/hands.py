"""An editor with no window, worked through its named actions and its pointer."""

import numpy as np

from glife import Pattern
from glife.editor.commands import files
from glife.editor.commands.actions import Actions
from glife.editor.commands.studio import Studio
from glife.editor.editor import Editor
from glife.editor.storage.settings import SettingsFile
from glife.engine.reference import ReferenceEngine
from glife.render.camera import Camera


class Hands:
    """It is the clipboard too."""

    def __init__(self, home, new_engine=ReferenceEngine):
        self.text = ""
        self.editor = Editor(new_engine, self, SettingsFile(home), (800, 600))
        self.studio = Studio(self.editor, lambda size, theme: np.zeros(size[::-1], np.uint8))
        self.actions = Actions(self.editor, self.studio)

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
        return Pattern(self.editor.engine.read())

    @property
    def errors(self):
        return [message.text for message in self.editor.messages if message.error]

    def wait(self):
        while self.editor.job:
            self.editor.tick(0, 0.05)

    def do(self, *names):
        for name in names:
            self.actions.perform(name)
            self.wait()

    def go_to(self, generation):
        self.editor.go_to(generation)
        self.wait()

    def open(self, source):
        if isinstance(source, Pattern):
            files.open_made(self.editor, lambda: source)
        else:
            files.open_source(self.editor, source)
        self.wait()

    def answer(self, kind, *answer):
        dialog, self.editor.dialog = self.editor.dialog, None
        assert dialog.kind == kind
        dialog.then(*answer)
        self.wait()

    def point(self, x, y):
        view = self.editor.viewport
        view.camera = view.goal = Camera(0, 0, 4)
        self.editor.point(view.camera.pixel_at(x + 0.5, y + 0.5, view.size))

    def drag(self, tool, first, *rest):
        self.do(tool)
        self.point(*first)
        self.editor.press()
        for cell in rest:
            self.point(*cell)
        self.editor.end_gesture()

    def click(self, x, y):
        self.drag(self.editor.tool, (x, y))
