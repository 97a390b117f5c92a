"""The commands that share a board over the network, join a shared board, and start a duel.

The *host* shares the open document, and *guests* edit it too. An *invitation* is the text that lets
a guest connect. A *duel* is a two-player game of Life, whose random starting position comes from a
`seed`.
"""

from collections.abc import Callable
from pathlib import Path

from glife.core import Snapshot
from glife.core.soup import random_seed
from glife.duel import LEVELS, ComputerContest, Level, LocalContest
from glife.duel.recording import record_game
from glife.editor.commands.action import Action
from glife.editor.commands.destination import start_in_tab
from glife.editor.dialogs import Join, Question, SaveFile, Share, do_nothing
from glife.editor.editor import DuelScreen, Editor
from glife.editor.jobs import Job, iter_in_background
from glife.editor.shared_session import SharedSession
from glife.editor.tab import Tab
from glife.sharing.client import Client
from glife.sharing.listening import ListenConfig
from glife.sharing.network_duel import DuelGuest, DuelHost
from glife.sharing.protocol import Person
from glife.sharing.server import Server
from glife.system import Work
from glife.system.tasks import OnProgress, Progress


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for sharing and for duels, by name."""

    def offline_action(label: str, run: Callable[..., object], *arguments: object) -> Action:
        """Return an action that is available only while nobody is connected."""
        return Action(label, lambda: run(*arguments), lambda: not editor.participants)

    def toggle_people_panel() -> None:
        if editor.participants:
            editor.participants.toggle_panel()

    def open_chat() -> None:
        if editor.participants:
            editor.participants.open_chat()

    def leave_label() -> str | None:
        return "Stop Sharing" if editor.tab.session.is_host and not editor.duel else None

    ask = editor.dialogs.ask
    return {
        "share": offline_action("Share This Board...", ask, Share()),
        "join": offline_action("Join...", ask, Join()),
        "copy-invitation": Action(
            "Copy the Invitation",
            lambda: copy_invitation(editor),
            lambda: editor.participants and editor.participants.invitation,
            works_during_job=True,
            works_in_duel=True,
        ),
        "copy-link": Action(
            "Copy a Link for a Browser",
            lambda: copy_link(editor),
            lambda: editor.participants and editor.participants.link,
            works_during_job=True,
            works_in_duel=True,
        ),
        "people": Action(
            "People",
            toggle_people_panel,
            lambda: editor.participants,
            lambda: bool(editor.participants and editor.participants.panel_open),
            works_during_job=True,
        ),
        "chat": Action(
            "Chat",
            open_chat,
            lambda: editor.participants,
            works_during_job=True,
            works_in_duel=True,
        ),
        "leave": Action(
            "Leave",
            lambda: confirm_leaving(editor, editor.active_screen, editor.leave_duel_or_session),
            lambda: editor.participants or editor.duel,
            current_label=leave_label,
            works_in_duel=True,
        ),
        **{
            f"duel-{level}": offline_action(level.capitalize(), start_duel, editor, level)
            for level in LEVELS
        },
        "duel-local": offline_action("Duel at This Screen", start_duel, editor, None),
        "duel-network": offline_action("Host a Duel...", ask, Share("Host a duel", duel=True)),
        "save-game": Action(
            "Save as a GIF...",
            lambda: ask_to_save_game(editor),
            lambda: editor.duel and editor.duel.contest.match.game.turn,
            works_in_duel=True,
        ),
    }


def share(editor: Editor, listen_config: ListenConfig, name: str, *, duel: bool = False) -> None:
    """Host the board, or a duel, under the user's `name`, and copy the invitation."""
    serve(editor, Server(listen_config, name, duel=duel))
    editor.settings.name = name
    copy_invitation(editor)


def serve(editor: Editor, server: Server, seed: int | None = None) -> None:
    """Host the open document on a listening server, or host a duel if the server is for one.

    `seed` is the duel's, or None for a random one.
    """
    if server.is_duel:
        editor.start_duel(DuelHost(server, random_seed() if seed is None else seed), server)
    else:
        editor.tab.join_session(SharedSession(editor.tab, server))


def copy_invitation(editor: Editor) -> None:
    """Put the host's invitation on the clipboard."""
    if editor.participants:
        editor.clipboard.put_text(editor.participants.invitation)
        editor.messages.show("the invitation is copied; guests run glife join, and paste it")


def copy_link(editor: Editor) -> None:
    """Put the address at which guests join from a web browser on the clipboard."""
    if editor.participants:
        editor.clipboard.put_text(editor.participants.link)
        editor.messages.show("the link is copied; guests open it in a browser")


def join(editor: Editor, invitation: str, name: str) -> None:
    """Connect to a shared board or a duel as `name`. A board gets a tab of its own."""

    def connect(on_progress: OnProgress) -> Client:
        client = Client(invitation, name, editor.memory)
        try:
            on_progress(Progress())  # It raises if this was cancelled meanwhile.
        except BaseException:
            client.close()
            raise
        return client

    def iter_join(tab: Tab) -> Work[None]:
        client = yield from iter_in_background(connect)
        yield from iter_enter_session(editor, client, tab)

    editor.settings.name = name
    start_in_tab(editor, "Joining", iter_join)


def iter_enter_session(editor: Editor, client: Client, tab: Tab | None = None) -> Work[None]:
    """Show the duel or the shared board that a connected client has joined.

    A board replaces the document in `tab`, which by default is the current one.
    """
    tab = tab or editor.tab
    if client.is_duel:
        editor.start_duel(DuelGuest(client, editor.messages.show_error), client)
        return
    try:
        yield from tab.iter_open(Snapshot())
    except BaseException:
        client.close()
        raise
    tab.join_session(SharedSession(tab, client))


def confirm_leaving(editor: Editor, screen: Tab | DuelScreen, proceed: Callable[[], None]) -> None:
    """Call `proceed`, asking first if leaving `screen` would abandon a game or any guests."""
    if isinstance(screen, DuelScreen):
        participants, contest = screen.participants, screen.contest
    else:
        participants, contest = screen.session.participants, None
    game = contest.match.game if contest and not contest.abandoned else None
    if game and game.turn and not game.is_over:
        text = "This game is not finished."
    elif participants and participants.invitation and len(participants.endpoint.people) > 1:
        text = "That ends it for your guests." if game else "Each guest keeps a copy of the board."
    else:
        proceed()
        return
    title = "Leave the duel?" if game else "Stop sharing?"
    editor.dialogs.ask(Question(title, text, {"Yes": proceed, "Cancel": do_nothing}))


def ask_to_remove(editor: Editor, server: Server, person: Person) -> None:
    """Ask the host to confirm, and then disconnect a guest."""
    answers = {
        "Remove": lambda: server.remove_and_rotate_invitation(person.id),
        "Cancel": do_nothing,
    }
    remark = "The others stay. The invitation changes, so copy it again for any newcomer."
    editor.dialogs.ask(Question("Remove a guest", f"Send {person.name} away?", answers, remark))


def start_duel(editor: Editor, level: Level | None, seed: int | None = None) -> None:
    """Start a duel against the computer at a difficulty `level`.

    With no level, the duel is between two people at this screen. With no `seed`, a random one
    is chosen.
    """
    seed = random_seed() if seed is None else seed
    editor.start_duel(ComputerContest(seed, level) if level else LocalContest(seed))


def ask_to_save_game(editor: Editor) -> None:
    """Ask for a file name, and save the duel's game so far as an animation or a video."""
    assert editor.duel is not None
    jobs = editor.duel.jobs
    game = editor.duel.contest.match.game
    names = editor.duel.contest.names
    theme = editor.appearance.theme

    def iter_record(path: Path) -> Work[None]:
        yield from iter_in_background(
            lambda on_progress: record_game(game, names, theme, path, on_progress)
        )
        editor.messages.show(f"saved {path}")

    def start(path: Path) -> None:
        jobs.start(Job("Saving the game", iter_record(path), writes_file=True))

    editor.dialogs.ask(SaveFile("Save the game", "duel.gif", (".gif", ".mp4"), start))
