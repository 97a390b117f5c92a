"""Sharing the board, joining another's, and starting a duel."""

from collections.abc import Callable
from pathlib import Path

from glife.core import Snapshot
from glife.core.soup import fresh_seed
from glife.duel import LEVELS, AgainstComputer, AtOneScreen, Level
from glife.duel.film import save_film
from glife.editor.commands.action import Action
from glife.editor.commands.saving import after_asking
from glife.editor.dialogs import Join, Question, SaveFile, Share, nothing
from glife.editor.editor import Editor
from glife.editor.jobs import Job, Report, in_background
from glife.sharing.client import Client
from glife.sharing.protocol import Person
from glife.sharing.referee import Challenger, Referee
from glife.sharing.server import Door, Server
from glife.system import Work


def actions(editor: Editor) -> dict[str, Action]:
    def alone(label: str, run: Callable[..., object], *arguments: object) -> Action:
        return Action(label, lambda: run(*arguments), lambda: not editor.company)

    def switch_panel() -> None:
        if editor.company:
            editor.company.panel_open ^= True

    ask = editor.dialogs.ask
    return {
        "share": alone("Share This Board...", ask, Share()),
        "join": alone("Join...", ask, Join()),
        "copy-invitation": Action(
            "Copy the Invitation",
            lambda: copy_invitation(editor),
            lambda: editor.company and editor.company.invitation,
            any_time=True,
        ),
        "people": Action(
            "People",
            switch_panel,
            lambda: editor.company,
            lambda: bool(editor.company and editor.company.panel_open),
            any_time=True,
        ),
        "leave": Action(
            "Leave",
            lambda: after_warning(editor, editor.part),
            lambda: editor.company or editor.duel,
        ),
        **{f"duel-{level}": alone(level.capitalize(), duel, editor, level) for level in LEVELS},
        "duel-person": alone("Duel at This Screen", duel, editor, None),
        "duel-network": alone("Host a Duel...", ask, Share("Host a duel", duel=True)),
        "save-game": Action(
            "Save as a GIF...",
            lambda: ask_to_save_the_game(editor),
            lambda: editor.duel and editor.duel.match.game.turn,
        ),
    }


def share(editor: Editor, door: Door, name: str, *, duel: bool = False) -> None:
    serve(editor, Server(door, name, duel=duel))
    editor.settings.name = name
    copy_invitation(editor)


def serve(editor: Editor, server: Server, seed: int | None = None) -> None:
    if server.duel:
        editor.play(Referee(server, fresh_seed() if seed is None else seed), server)
    else:
        editor.sit(server)


def copy_invitation(editor: Editor) -> None:
    if editor.company:
        editor.clipboard.put_text(editor.company.invitation)
        editor.messages.say("the invitation is copied; guests run glife join, and paste it")


def join(editor: Editor, invitation: str, name: str) -> None:
    def dial(report: Report) -> Client:
        client = Client(invitation, name, editor.memory)
        try:
            report(None)  # It raises if this was cancelled meanwhile.
        except BaseException:
            client.close()
            raise
        return client

    def work() -> Work[None]:
        yield from entering(editor, (yield from in_background(dial)))

    editor.settings.name = name
    after_asking(editor, lambda: editor.start(Job("Joining", work())))


def entering(editor: Editor, client: Client) -> Work[None]:
    if client.duel:
        editor.play(Challenger(client, lambda why: editor.messages.say(why, error=True)), client)
        return
    try:
        yield from editor.opening(Snapshot())
    except BaseException:
        client.close()
        raise
    editor.sit(client)


def after_warning(editor: Editor, go: Callable[[], None]) -> None:
    """If going would end things for others or throw a game away, it asks, and parts first."""

    def part_and_go() -> None:
        editor.part()
        go()

    company, duel = editor.company, editor.duel
    game = duel.match.game if duel and not duel.abandoned else None
    if game and game.turn and not game.over:
        text = "This game is not finished."
    elif company and company.invitation and len(company.wire.people) > 1:
        text = "That ends it for your guests." if game else "Each guest keeps a copy of the board."
    else:
        go()
        return
    title = "Leave the duel?" if game else "Stop sharing?"
    editor.dialogs.ask(Question(title, text, {"Yes": part_and_go, "Cancel": nothing}))


def ask_to_remove(editor: Editor, server: Server, person: Person) -> None:
    answers = {"Remove": lambda: server.remove(person.number), "Cancel": nothing}
    remark = "The others stay. The invitation changes, so copy it again for any newcomer."
    editor.dialogs.ask(Question("Remove a guest", f"Send {person.name} away?", answers, remark))


def duel(editor: Editor, level: Level | None, seed: int | None = None) -> None:
    """With no level, it is between two people."""
    seed = fresh_seed() if seed is None else seed
    editor.play(AgainstComputer(seed, level) if level else AtOneScreen(seed))


def ask_to_save_the_game(editor: Editor) -> None:
    assert editor.duel is not None
    game, names, theme = editor.duel.match.game, editor.duel.names, editor.appearance.theme

    def filming(path: Path) -> Work[None]:
        yield from in_background(lambda report: save_film(game, names, theme, path, report))
        editor.messages.say(f"saved {path}")

    def start(path: Path) -> None:
        editor.start(Job("Saving the game", filming(path), writes=True))

    editor.dialogs.ask(SaveFile("Save the game", "duel.gif", (".gif", ".mp4"), start))
