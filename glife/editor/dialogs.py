"""The questions that the editor may ask. Each is a plain value, which the window puts as a form."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

Callback = Callable[[], object]


@dataclass(frozen=True)
class OpenFile:
    extensions: tuple[str, ...]
    then: Callable[[Path], None]
    title: str = "Open a pattern"


@dataclass(frozen=True)
class SaveFile:
    title: str
    name: str  # The one to suggest.
    extensions: tuple[str, ...]
    then: Callable[[Path], None]
    own_file: Path | None = None  # One that may be chosen without a warning that it exists.


@dataclass(frozen=True)
class Question:
    """`answers` has a callback for each button. Enter gives the first, and Esc the last."""

    title: str
    text: str
    answers: Mapping[str, Callback]
    detail: str = ""


def loss_question(loss: str, button: str, accept: Callback, detail: str = "") -> Question:
    """The question that stands for a `LossError`, where a command would ask for --force."""
    answers = {button: accept, "Cancel": do_nothing}
    return Question("Accept the loss?", f"{loss}.", answers, detail)


@dataclass(frozen=True)
class NewUniverse:
    title: str = "New universe"


@dataclass(frozen=True)
class ChangeRule:
    title: str = "Rule"


@dataclass(frozen=True)
class ChangeBoard:
    title: str = "Board and edges"


@dataclass(frozen=True)
class GoToGeneration:
    title: str = "Go to generation"


@dataclass(frozen=True)
class GoToCell:
    title: str = "Go to coordinates"


@dataclass(frozen=True)
class NameBookmark:
    title: str = "Bookmark this view"


@dataclass(frozen=True)
class AboutPattern:
    title: str = "About this pattern"


@dataclass(frozen=True)
class MixTheme:
    title: str = "Colours of your own"


@dataclass(frozen=True)
class NameLabel:
    cell: tuple[int, int]
    title: str = "Label this cell"


@dataclass(frozen=True)
class Help:
    title: str = "The rules, the keys and the mouse"


@dataclass(frozen=True)
class Share:
    title: str = "Share this board"
    duel: bool = False


@dataclass(frozen=True)
class Join:
    title: str = "Join a board or a duel"


Dialog = (
    OpenFile
    | SaveFile
    | Question
    | NewUniverse
    | ChangeRule
    | ChangeBoard
    | GoToGeneration
    | GoToCell
    | NameBookmark
    | AboutPattern
    | MixTheme
    | NameLabel
    | Help
    | Share
    | Join
)


def do_nothing() -> None:
    """The callback of a button that only closes its dialog."""


class Dialogs:
    """One is open at a time."""

    def __init__(self) -> None:
        self.current: Dialog | None = None
        self.folder: Path | None = None  # Where a file was last chosen.

    def ask(self, dialog: Dialog) -> None:
        """Open a dialog, in place of any that is open."""
        self.current = dialog

    def answer(self, callback: Callback = do_nothing) -> None:
        """The dialog closes first, since the callback may open another."""
        self.current = None
        callback()

    def choose_file(self, path: Path) -> None:
        dialog = self.current
        assert isinstance(dialog, OpenFile | SaveFile)
        self.folder = path.parent
        self.answer(lambda: dialog.then(path))
