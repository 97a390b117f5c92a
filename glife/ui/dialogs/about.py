"""A pattern's name, author and comments, to read and to change."""

import re

from imgui_bundle import imgui

from glife.core import Label, rule_string
from glife.editor.dialogs import AboutPattern, nothing
from glife.ui.dialogs.form import Form


class AboutForm(Form[AboutPattern]):
    width = 680

    def set_up(self) -> None:
        label = self.editor.tab.document.label
        # imgui takes only text that UTF-8 can hold, and ends it at a NUL.
        self._first = [
            text.encode(errors="replace").decode().replace("\0", " ")
            for text in (label.name, label.author, "\n".join(label.comments))
        ]
        self._name, self._author, self._comments = self._first

    def draw(self) -> None:
        kit, document, engine = self.kit, self.editor.tab.document, self.editor.tab.engine
        self._name = self.field("Name", self._name)
        self._author = self.field("Author", self._author)
        self.label("Comments")
        _, self._comments = imgui.input_text_multiline(
            "##Comments",
            self._comments,
            (-imgui.FLT_MIN, kit.px(190)),
            imgui.InputTextFlags_.word_wrap,
        )
        in_the_comments, box = imgui.is_item_active(), engine.bounds
        facts = {
            "File": str(document.path or ""),
            "Rule": rule_string(engine.rule, engine.topology),
            "Bounds": f"{box.width:,} \xd7 {box.height:,}, from {box.x}, {box.y}" if box else "",
            "Device": engine.info.device_name,
        }
        for name, value in facts.items():
            if value:
                imgui.text_disabled(name)
                imgui.same_line(kit.px(112))
                kit.note(value)
        self.buttons({"OK": self._describe, "Cancel": nothing}, enter=not in_the_comments)

    def _describe(self) -> None:
        """What was not touched stays exactly as it was."""
        old, texts = self.editor.tab.document.label, (self._name, self._author, self._comments)
        name, author, comments = (
            new != first for new, first in zip(texts, self._first, strict=True)
        )
        self.editor.tab.document.describe(
            Label(
                self._name.strip() if name else old.name,
                self._author.strip() if author else old.author,
                tuple(re.sub("(?m)^#[CD]( |$)", "", self._comments).rstrip().splitlines())
                if comments
                else old.comments,
            )
        )
