"""The actions that change how the cells are shown.

An *action* is a command for keys and menus. The *exposure* is the brightness of zoomed-out views.
"""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from glife.core.rule import has_history, shorten_rule
from glife.editor import dialogs
from glife.editor.appearance import MAX_THEME_NAME_LENGTH
from glife.editor.commands.action import Action
from glife.editor.editor import Editor
from glife.recording.envelope_rule import envelope_rule
from glife.render import THEMES, Theme, find_theme
from glife.render.themes import user_theme_files

_EXPOSURE_STEP = 2**0.5  # The factor by which one Brighter or Darker command changes the exposure.


def save_theme(editor: Editor, theme: Theme) -> None:
    """Save an edited colour theme, asking first if it would overwrite another of the user's.

    Overwriting the theme that is in use needs no confirmation.
    """

    def save() -> None:
        editor.messages.show(f"saved {editor.appearance.save_theme(theme, theme.name)}")

    if theme.name in user_theme_files() and theme.name != editor.appearance.theme.name:
        loss = f"Your theme {theme.name} would be replaced"
        editor.dialogs.ask(dialogs.loss_question(loss, "Replace", save))
    else:
        save()


def open_theme_file(editor: Editor, path: Path) -> None:
    """Switch to the theme in a file. An uploaded one is saved among the user's, to last."""
    if not editor.transfers.is_temporary(path):
        editor.appearance.choose_theme(path)
        return
    name = "-".join(re.findall(r"\w+", path.stem.lower()))[:MAX_THEME_NAME_LENGTH] or "theme"
    save_theme(editor, replace(find_theme(path), name=f"my-{name}" if name in THEMES else name))


def actions(editor: Editor) -> dict[str, Action]:
    """Return the actions for themes, exposure and other display options, by name."""
    appearance = editor.appearance
    show_message = editor.messages.show

    def display_action(
        label: str, run: Callable[[], object], checked: Callable[[], bool] | None = None
    ) -> Action:
        return Action(label, run, checked=checked, works_during_job=True)

    def theme_action(name: str) -> Action:
        choose = functools.partial(appearance.choose_theme, name)
        return display_action(name.capitalize(), choose, lambda: appearance.theme.name == name)

    def next_theme() -> None:
        appearance.choose_next_theme()
        show_message(f"{appearance.theme.name} ({appearance.theme.description})", topic="theme")

    def open_theme() -> None:
        on_chosen = functools.partial(open_theme_file, editor)
        editor.dialogs.ask(dialogs.OpenFile((".toml",), on_chosen, "Open a theme"))

    def scale_exposure(factor: float) -> None:
        appearance.scale_exposure(factor)
        text = f"exposure {appearance.exposure:.3g}"
        if editor.tab.viewport.target.zoom >= 1:
            text += "; it affects only zoomed-out views"
        show_message(text, topic="exposure")

    def toggle_envelope() -> None:
        rule = editor.tab.engine.rule
        if envelope_rule(rule):
            editor.tab.envelope.toggle()
        elif has_history(rule):
            show_message("under this rule the envelope is part of the pattern")
        else:
            show_message(f"no envelope can be shown under {shorten_rule(rule)}")

    def shows_envelope() -> bool:
        rule = editor.tab.engine.rule
        return has_history(rule) or editor.tab.envelope.is_shown_under(rule)

    return {
        **{f"theme-{name}": theme_action(name) for name in THEMES},
        "next-theme": Action("Next Theme", next_theme, works_during_job=True, works_in_duel=True),
        "open-theme": Action("Open a Theme...", open_theme),
        "edit-theme": Action(
            "Colours of Your Own...", lambda: editor.dialogs.ask(dialogs.EditTheme())
        ),
        "auto-exposure": display_action(
            "Automatic", appearance.toggle_auto_exposure, lambda: not appearance.exposure
        ),
        "brighter": display_action("Brighter", lambda: scale_exposure(_EXPOSURE_STEP)),
        "darker": display_action("Darker", lambda: scale_exposure(1 / _EXPOSURE_STEP)),
        "toggle-envelope": display_action("Envelope", toggle_envelope, shows_envelope),
        "step-preview": display_action(
            "Births and Deaths",
            appearance.toggle_step_preview,
            lambda: appearance.step_preview_shown,
        ),
        "presentation-mode": display_action(
            "Full Screen, No Panels", appearance.toggle_presenting, lambda: appearance.presenting
        ),
        "viewer-script": Action(
            "Obey Its LifeViewer Script",
            lambda: editor.tab.script_player.toggle_enabled(),
            lambda: editor.tab.script_player.has_script,
            checked=lambda: (
                editor.tab.script_player.has_script and editor.tab.script_player.enabled
            ),
            works_during_job=True,
        ),
    }
