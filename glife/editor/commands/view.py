"""The actions that change how the cells are shown."""

import functools
from collections.abc import Callable

from glife.editor import dialogs
from glife.editor.commands.action import Action
from glife.editor.editor import Editor
from glife.render import THEMES, Theme
from glife.render.themes import own_themes

_EXPOSURE_STEP = 2**0.5


def save_theme(editor: Editor, theme: Theme) -> None:
    """Keep a mixed theme, asking first if that replaces another than the one it was mixed from."""

    def save() -> None:
        editor.messages.show(f"saved {editor.appearance.keep(theme, theme.name)}")

    if theme.name in own_themes() and theme.name != editor.appearance.theme.name:
        loss = f"Your theme {theme.name} would be replaced"
        editor.dialogs.ask(dialogs.loss_question(loss, "Replace", save))
    else:
        save()


def actions(editor: Editor) -> dict[str, Action]:
    look = editor.appearance
    say = editor.messages.show

    def showing(
        label: str, run: Callable[[], object], checked: Callable[[], bool] | None = None
    ) -> Action:
        return Action(label, run, checked=checked, any_time=True)

    def theme(name: str) -> Action:
        choose = functools.partial(look.choose_theme, name)
        return showing(name.capitalize(), choose, lambda: look.theme.name == name)

    def next_theme() -> None:
        look.choose_next()
        say(f"{look.theme.name} ({look.theme.about})", topic="theme")

    def open_theme() -> None:
        editor.dialogs.ask(dialogs.OpenFile((".toml",), look.choose_theme, "Open a theme"))

    def expose(factor: float) -> None:
        look.expose(factor)
        close = "; it shows from afar" * (editor.tab.viewport.target.zoom >= 1)
        say(f"exposure {look.exposure:.3g}{close}", topic="exposure")

    def present() -> None:
        look.toggle_presenting()
        if look.presenting:
            say("Shift+F11 brings the panels back")

    return {
        **{f"theme-{name}": theme(name) for name in THEMES},
        "next-theme": Action("Next Theme", next_theme, any_time=True, in_duel=True),
        "open-theme": Action("Open a Theme...", open_theme),
        "mix-theme": Action(
            "Colours of Your Own...", lambda: editor.dialogs.ask(dialogs.MixTheme())
        ),
        "auto-exposure": showing("Automatic", look.switch_auto_exposure, lambda: not look.exposure),
        "brighter": showing("Brighter", lambda: expose(_EXPOSURE_STEP)),
        "darker": showing("Darker", lambda: expose(1 / _EXPOSURE_STEP)),
        "outlook": showing(
            "Births and Deaths", look.toggle_step_preview, lambda: look.step_preview_shown
        ),
        "present": showing("Full Screen, No Panels", present, lambda: look.presenting),
        "viewer-script": Action(
            "Obey Its LifeViewer Script",
            lambda: editor.tab.playback.toggle_obeyed(),
            lambda: editor.tab.playback.has_a_script,
            checked=lambda: editor.tab.playback.has_a_script and editor.tab.playback.obeyed,
            any_time=True,
        ),
    }
