"""The dialogs that the editor can open. Each is a plain value, which `glife.ui` draws.

A *duel* is a two-player game of Life. An *invitation* is the text that lets a guest connect to a
duel, or to a board that a host shares over the network.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from glife.editor.browser import Browser
from glife.editor.private_paths import hide_paths
from glife.editor.transfers import Transfers, safe_file_name
from glife.system import InputError, user_path
from glife.system.zips import split_member_path

Callback = Callable[[], object]


@dataclass(frozen=True)
class OpenFile:
    """A file browser for choosing a file to read. In a browser, it may be uploaded instead."""

    extensions: tuple[str, ...]  # The file types to list, such as ".rle".
    on_chosen: Callable[[Path], None]  # Called with the chosen file.
    title: str = "Open a pattern"
    accepts_folder: bool = False  # Whether the folder that is shown can be chosen too.


@dataclass(frozen=True)
class SaveFile:
    """A file browser for naming a file to write. In a browser, it may be downloaded instead."""

    title: str
    name: str  # The file name to suggest.
    extensions: tuple[str, ...]  # The file types on offer.
    on_chosen: Callable[[Path], None]  # Called with the chosen file.
    # The document's file, which may be overwritten with no warning.
    document_path: Path | None = None
    only_downloads: bool = False  # Whether no folder is offered.

    def with_extension(self, name: str) -> str:
        """Return a file's name, with the first extension added if it has none that is offered."""
        can_be_compressed = ".rle" in self.extensions
        uncompressed = name.removesuffix(".gz") if can_be_compressed else name
        return name if find_extension(uncompressed, self.extensions) else name + self.extensions[0]


def find_extension(name: str, extensions: tuple[str, ...]) -> str:
    """Return the one of `extensions` that a file's name ends with, or else ""."""
    name = name.strip().lower()
    return next((extension for extension in extensions if name.endswith(extension)), "")


@dataclass(frozen=True)
class Question:
    """A message with a row of buttons. Enter presses the first, and Esc the last."""

    title: str
    text: str
    answers: Mapping[str, Callback]  # The callback of each button, by its label.
    detail: str = ""  # A remark below the text.


@dataclass(frozen=True)
class Choice:
    """A list from which to choose one item."""

    title: str
    text: str  # A sentence above the list.
    items: tuple[str, ...]
    button: str  # The label of the button that chooses the selected item.
    on_chosen: Callable[[str], object]  # Called with the chosen item.
    selected_index: int = 0  # That of the item which is selected at first.


def zip_choice(
    source: str | Path, names: tuple[str, ...], button: str, on_chosen: Callable[[Path], None]
) -> Choice:
    """Return the list of a zip's patterns, which calls `on_chosen` with the path of one.

    `source` is the zip, or a folder or another zip inside it, and `names` are relative to it.
    """
    path = user_path(source)
    text = f"{path.name} has {len(names):,} patterns."
    return Choice("Choose a pattern", text, names, button, lambda name: on_chosen(path / name))


def loss_question(loss: str, button: str, accept: Callback, detail: str = "") -> Question:
    """Return a question that asks whether to go ahead with an operation that loses data.

    `loss` says what would be lost, and `button` labels the button that calls `accept`.
    """
    answers = {button: accept, "Cancel": do_nothing}
    return Question("Accept the loss?", f"{loss}.", answers, detail)


@dataclass(frozen=True)
class NewUniverse:
    """The form for creating an empty universe or a random soup."""

    title: str = "New universe"


@dataclass(frozen=True)
class ChangeRule:
    """The form for changing the document's rule."""

    title: str = "Rule"


@dataclass(frozen=True)
class ChangeBoard:
    """The form for changing the board's size and how its edges are joined."""

    title: str = "Board and edges"


@dataclass(frozen=True)
class GoToGeneration:
    """The form that asks for a generation to go to."""

    title: str = "Go to generation"


@dataclass(frozen=True)
class GoToCell:
    """The form that asks for the coordinates of a cell to centre the view on."""

    title: str = "Go to coordinates"


@dataclass(frozen=True)
class NameBookmark:
    """The form that asks for the name of a new bookmark of the view."""

    title: str = "Bookmark this view"


@dataclass(frozen=True)
class AboutPattern:
    """The form for editing the pattern's name, author and comments."""

    title: str = "About this pattern"


@dataclass(frozen=True)
class EditTheme:
    """The theme editor, in which the user chooses colours and saves them as a theme."""

    title: str = "Colours of your own"


@dataclass(frozen=True)
class AddLabel:
    """The form that asks for the text of a new label on `cell`, for recordings."""

    cell: tuple[int, int] | None  # None if the user is to click the cell afterwards.
    title: str = "Add a label"


@dataclass(frozen=True)
class Help:
    """The help screen, which explains the rules and lists the keys and mouse controls."""

    title: str = "The rules, the keys and the mouse"


@dataclass(frozen=True)
class FindAction:
    """The list of all the editor's actions, in which the user searches for one to perform."""

    title: str = "Find an action"


@dataclass(frozen=True)
class Share:
    """The form for hosting the board over the network, or with `duel`, for hosting a duel."""

    title: str = "Share this board"
    duel: bool = False


@dataclass(frozen=True)
class Join:
    """The form that asks for an invitation to a shared board or a duel."""

    title: str = "Join a board or a duel"


@dataclass
class SearchFields:
    """The text in the form for a soup search, which is kept while a file browser replaces it."""

    rule: str
    symmetry: str
    seed: str
    soups: str
    file: str


@dataclass(frozen=True)
class StartSearch:
    """The form that starts a soup search, or continues one."""

    fields: SearchFields
    title: str = "Search soups"


Dialog = (
    OpenFile
    | SaveFile
    | Question
    | Choice
    | NewUniverse
    | ChangeRule
    | ChangeBoard
    | GoToGeneration
    | GoToCell
    | NameBookmark
    | AboutPattern
    | EditTheme
    | AddLabel
    | Help
    | FindAction
    | Share
    | Join
    | StartSearch
)


def do_nothing() -> None:
    """Do nothing, as the callback of a button that only closes its dialog."""


class Dialogs:
    """The holder of the editor's open dialog. At most one is open at a time.

    `browser` is the web page that shows the editor, if one does. `transfers` has the uploads and
    downloads with which its user answers file dialogs.
    """

    def __init__(self, browser: Browser | None, transfers: Transfers) -> None:
        self._browser = browser
        self.transfers = transfers
        self.current: Dialog | None = None
        self.folder: Path | None = None  # Where a file was last chosen.
        self.prefers_download = browser is not None  # Whether the last file to save was a download.

    def ask(self, dialog: Dialog) -> None:
        """Open a dialog, in place of any that is open."""
        if self._browser and isinstance(dialog, Question):
            dialog = replace(dialog, text=hide_paths(dialog.text, self._browser))
        self.current = dialog

    def answer(self, callback: Callback = do_nothing) -> None:
        """Close the dialog, and then call `callback`, which may open another."""
        self.current = None
        callback()

    def choose_file(self, path: Path) -> None:
        """Answer the open file browser with `path`, and remember its folder if that will last."""
        dialog = self.current
        assert isinstance(dialog, OpenFile | SaveFile)
        is_saving = isinstance(dialog, SaveFile)
        is_upload = not is_saving and self.transfers.is_temporary(path)
        if self.transfers.is_for_guest and not is_upload:
            raise InputError("a guest can only upload and download files")
        if not is_upload:
            self.folder = split_member_path(path)[0].parent
        if is_saving:
            self.prefers_download = False
        self.answer(lambda: dialog.on_chosen(path))

    def choose_download(self, name: str) -> None:
        """Answer the open `SaveFile` with a file that will be downloaded under this name."""
        dialog = self.current
        assert isinstance(dialog, SaveFile)
        path = self.transfers.new_download(dialog.with_extension(safe_file_name(name)))
        if not dialog.only_downloads:
            self.prefers_download = True
        self.answer(lambda: dialog.on_chosen(path))

    def ask_to_upload(self) -> None:
        """Show the browser's file picker for the open `OpenFile`, which stays open meanwhile."""
        dialog = self.current
        assert self._browser is not None
        assert isinstance(dialog, OpenFile)
        self._browser.ask_to_upload(dialog.extensions)
