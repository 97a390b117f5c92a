"""Sharing the board, joining another's, and starting a duel."""

from collections.abc import Callable
from pathlib import Path

from glife.core import Snapshot
from glife.core.soup import fresh_seed
from glife.duel import LEVELS, AgainstComputer, AtOneScreen, Level
from glife.duel.film import save_film
from glife.editor.commands.action import Action
from glife.editor.commands.saving import after_asking
from glife.editor.dialogs import Join, Question, SaveFile, Share, do_nothing
from glife.editor.editor import Editor
from glife.editor.jobs import Job, in_background
from glife.editor.shared_session import SharedSession
from glife.sharing.client import Client
from glife.sharing.protocol import Person
from glife.sharing.referee import Challenger, Referee
from glife.sharing.server import Door, Server
from glife.system import Work
from glife.system.tasks import OnProgress, Progress


def actions(editor: Editor) -> dict[str, Action]:
    def alone(label: str, run: Callable[..., object], *arguments: object) -> Action:
        return Action(label, lambda: run(*arguments), lambda: not editor.participants)

    def switch_panel() -> None:
        if editor.participants:
            editor.participants.toggle_panel()

    def leave_label() -> str | None:
        session = editor.tab.session
        return "Stop Sharing" if session.is_shared and not session.is_guest else None

    ask = editor.dialogs.ask
    return {
        "share": alone("Share This Board...", ask, Share()),
        "join": alone("Join...", ask, Join()),
        "copy-invitation": Action(
            "Copy the Invitation",
            lambda: copy_invitation(editor),
            lambda: editor.participants and editor.participants.invitation,
            any_time=True,
            in_duel=True,
        ),
        "people": Action(
            "People",
            switch_panel,
            lambda: editor.participants,
            lambda: bool(editor.participants and editor.participants.panel_open),
            any_time=True,
        ),
        "leave": Action(
            "Leave",
            lambda: after_warning(editor, editor.leave_duel_or_session),
            lambda: editor.participants or editor.duel,
            current_label=leave_label,
            in_duel=True,
        ),
        **{f"duel-{level}": alone(level.capitalize(), duel, editor, level) for level in LEVELS},
        "duel-person": alone("Duel at This Screen", duel, editor, None),
        "duel-network": alone("Host a Duel...", ask, Share("Host a duel", duel=True)),
        "save-game": Action(
            "Save as a GIF...",
            lambda: ask_to_save_the_game(editor),
            lambda: editor.duel and editor.duel.contest.match.game.turn,
            in_duel=True,
        ),
    }


def share(editor: Editor, door: Door, name: str, *, duel: bool = False) -> None:
    serve(editor, Server(door, name, duel=duel))
    editor.settings.name = name
    copy_invitation(editor)


def serve(editor: Editor, server: Server, seed: int | None = None) -> None:
    if server.duel:
        editor.start_duel(Referee(server, fresh_seed() if seed is None else seed), server)
    else:
        editor.tab.join_session(SharedSession(editor.tab, server))


def copy_invitation(editor: Editor) -> None:
    if editor.participants:
        editor.clipboard.put_text(editor.participants.invitation)
        editor.messages.show("the invitation is copied; guests run glife join, and paste it")


def join(editor: Editor, invitation: str, name: str) -> None:
    def dial(on_progress: OnProgress) -> Client:
        client = Client(invitation, name, editor.memory)
        try:
            on_progress(Progress())  # It raises if this was cancelled meanwhile.
        except BaseException:
            client.close()
            raise
        return client

    def work() -> Work[None]:
        yield from entering(editor, (yield from in_background(dial)))

    editor.settings.name = name
    after_asking(editor, lambda: editor.tab.start_job(Job("Joining", work())))


def entering(editor: Editor, client: Client) -> Work[None]:
    tab = editor.tab
    if client.duel:
        editor.start_duel(Challenger(client, editor.messages.show_error), client)
        return
    try:
        yield from tab.iter_open(Snapshot())
    except BaseException:
        client.close()
        raise
    tab.join_session(SharedSession(tab, client))


def after_warning(editor: Editor, go: Callable[[], None]) -> None:
    """If going would end things for others or throw a game away, it asks, and parts first."""

    def part_and_go() -> None:
        editor.leave_duel_or_session()
        go()

    participants = editor.participants
    contest = editor.duel.contest if editor.duel else None
    game = contest.match.game if contest and not contest.abandoned else None
    if game and game.turn and not game.over:
        text = "This game is not finished."
    elif participants and participants.invitation and len(participants.endpoint.people) > 1:
        text = "That ends it for your guests." if game else "Each guest keeps a copy of the board."
    else:
        go()
        return
    title = "Leave the duel?" if game else "Stop sharing?"
    editor.dialogs.ask(Question(title, text, {"Yes": part_and_go, "Cancel": do_nothing}))


def ask_to_remove(editor: Editor, server: Server, person: Person) -> None:
    answers = {"Remove": lambda: server.remove(person.number), "Cancel": do_nothing}
    remark = "The others stay. The invitation changes, so copy it again for any newcomer."
    editor.dialogs.ask(Question("Remove a guest", f"Send {person.name} away?", answers, remark))


def duel(editor: Editor, level: Level | None, seed: int | None = None) -> None:
    """With no level, it is between two people."""
    seed = fresh_seed() if seed is None else seed
    editor.start_duel(AgainstComputer(seed, level) if level else AtOneScreen(seed))


def ask_to_save_the_game(editor: Editor) -> None:
    assert editor.duel is not None
    jobs = editor.duel.jobs
    game = editor.duel.contest.match.game
    names = editor.duel.contest.names
    theme = editor.appearance.theme

    def filming(path: Path) -> Work[None]:
        yield from in_background(
            lambda on_progress: save_film(game, names, theme, path, on_progress)
        )
        editor.messages.show(f"saved {path}")

    def start(path: Path) -> None:
        jobs.start(Job("Saving the game", filming(path), writes=True))

    editor.dialogs.ask(SaveFile("Save the game", "duel.gif", (".gif", ".mp4"), start))
