"""Searching the editor's actions by what a user might call them.

An *action* is one of the editor's commands, known by a name such as "undo". Its *place* is the menu
or the panel that has it.
"""

import difflib
import re
from typing import NamedTuple

from glife.editor import Actions
from glife.editor.tools import TOOLS
from glife.ui.keys import KeyTable
from glife.ui.menu_table import MENU_PATHS

# The places of the actions that are not in the menu bar.
_OTHER_PLACES = {
    **dict.fromkeys(TOOLS, "Tools"),
    "place-paste": "While pasting",
    "close-identify-panel": "Identify panel",
    "count-again": "Census panel",
    "save-game": "Duel",
}
# Other words for the actions. Each key is an action's name, or one word of several actions' names.
_SYNONYMS = {
    "new": "create blank empty random soup",
    "open": "load import",
    "upload": "open load import",
    "download": "save export",
    "save": "write export",
    "save-as": "rle macrocell rename",
    "quit": "exit close",
    "about-pattern": "description name author comments info properties",
    "gallery": "library examples catalogue catalog browse patterns stamp glider gun spaceship",
    "tab": "layer document",
    "compare": "side split difference",
    "clear": "delete erase remove kill",
    "random-fill": "soup noise randomise randomize",
    "turn": "rotate",
    "turn-left": "counterclockwise",
    "flip": "mirror reflect",
    "flip-x": "horizontal",
    "flip-y": "vertical",
    "nudge": "move shift",
    "pencil": "draw pen",
    "brush": "draw paint",
    "eraser": "delete rubber",
    "line": "draw",
    "rectangle": "draw box square",
    "ellipse": "draw circle oval",
    "picker": "eyedropper",
    "pan": "move scroll hand",
    "cancel": "stop escape",
    "run": "play start pause stop go",
    "step": "next advance forward",
    "step-back": "previous rewind reverse",
    "reset": "restart rewind beginning",
    "go-to-generation": "jump skip time",
    "faster": "speed up",
    "slower": "speed down",
    "keep-accelerating": "hyperspeed speed fastest",
    "board": "size resize torus wrap topology bounded grid",
    "envelope": "history trail",
    "engine": "algorithm",
    "identify": "period speed classify analyse analyze apgcode",
    "census": "count objects ash",
    "search": "apgsearch catagolue hunt rare",
    "finds": "gallery haul results rare objects",
    "continue-search": "resume more",
    "film-find": "record video movie",
    "export-population": "csv data plot graph",
    "timeline": "population plot graph chart",
    "log-scale": "logarithmic plot graph",
    "zoom": "magnify scale",
    "fit": "zoom centre center",
    "auto-fit": "follow track",
    "go-to-cell": "jump position",
    "theme": "colours colors palette appearance",
    "theme-paper": "light white",
    "theme-midnight": "dark",
    "exposure": "brightness",
    "brighter": "brightness",
    "darker": "brightness",
    "step-preview": "neighbours neighbors count",
    "minimap": "overview",
    "full-screen": "fullscreen maximise maximize",
    "presentation-mode": "fullscreen",
    "record": "gif video mp4 movie film animation export capture",
    "loop": "gif video mp4 animation record",
    "screenshot": "png picture image photo export capture",
    "keyframe": "shot film camera caption",
    "keyframes": "shot film camera caption studio",
    "label": "text annotate note",
    "share": "network host multiplayer",
    "join": "network connect multiplayer",
    "duel": "game play versus",
    "guide": "tutorial tour introduction beginner",
    "find-action": "search command palette",
    "help": "shortcuts keyboard manual",
}
# These words are ignored in a query that has others.
_FILLER_WORDS = {"a", "an", "the", "to", "of", "as", "my", "this", "how", "do", "i", "make"}
_MIN_SIMILARITY = 0.75  # How like a known word a misspelt one must be, by difflib's measure.
_MIN_MISSPELT_LENGTH = 4  # A shorter word is like too many others.

# What a word of the query scores by starting a word of an action's label, a synonym, or its place.
_LABEL_SCORE = 6
_SYNONYM_SCORE = 3
_LOOSE_SYNONYM_SCORE = 2  # For a later word of the name, such as "clear" in "theme-clear".
_PLACE_SCORE = 1
_WHOLE_WORD_BONUS = 2


class FoundAction(NamedTuple):
    """An action as the search lists it."""

    name: str
    label: str
    place: str  # Such as "View > Theme". It is empty for an action that has only a key.
    shortcut: str  # Empty if it has no key.


class ActionSearch:
    """An index of the actions on offer, with their labels as they are when it is made."""

    def __init__(self, actions: Actions, keys: KeyTable) -> None:
        self._actions = actions
        # The score of each word that describes an action, by action, in the order of the menus.
        self._word_scores: dict[FoundAction, dict[str, int]] = {}
        for name in filter(actions.is_offered, dict.fromkeys([*MENU_PATHS, *actions.table])):
            place = _OTHER_PLACES.get(name) or MENU_PATHS.get(name, "")
            found = FoundAction(name, actions.label(name), place, keys.format_shortcut(name))
            self._word_scores[found] = _score_words(found, actions.table[name].label)
        self._known_words = {word for scores in self._word_scores.values() for word in scores}

    def search(self, query: str) -> list[FoundAction]:
        """Return the actions that match `query`, the best first. An empty query matches all.

        The words may be in any order, cut short or slightly misspelt. If no action has all of them,
        the result is those that have the most. A key, such as "Ctrl+S", finds its action.
        """
        text = query.strip().casefold()
        if not text:
            return list(self._word_scores)
        words = _split_words(text)
        words = [word for word in words if word not in _FILLER_WORDS] or words
        words = [self._correct_spelling(word) for word in words]
        scores = {
            found: [_score_prefix(word, word_scores) for word in words]
            for found, word_scores in self._word_scores.items()
        }
        match_counts = {found: sum(map(bool, scores[found])) for found in scores}
        required_count = max(*match_counts.values(), 1)
        matches = [found for found in scores if match_counts[found] == required_count]

        def rank(found: FoundAction) -> tuple[bool, int, bool]:
            is_whole_label = found.label.rstrip(".").casefold() == text.rstrip(".")
            return not is_whole_label, -sum(scores[found]), not self._actions.enabled(found.name)

        by_key = [found for found in scores if found.shortcut.casefold() == text]
        return list(dict.fromkeys(by_key + sorted(matches, key=rank)))

    def _correct_spelling(self, word: str) -> str:
        """Return `word` if it starts a known word, or else the known word that is most like it."""
        is_known = any(known.startswith(word) for known in self._known_words)
        if is_known or len(word) < _MIN_MISSPELT_LENGTH:
            return word
        similar = difflib.get_close_matches(word, self._known_words, 1, _MIN_SIMILARITY)
        return similar[0] if similar else word


def _split_words(text: str) -> list[str]:
    """Return the words and numbers of a text, in lower case."""
    return re.findall(r"\w+", text.casefold())


def _score_words(found: FoundAction, usual_label: str) -> dict[str, int]:
    """Return the words that describe an action, each with its score.

    `usual_label` is the label that does not change, such as "Run" for what now reads "Pause".
    """
    name_words = _split_words(found.name)
    synonyms = " ".join(_SYNONYMS.get(key, "") for key in (found.name, name_words[0]))
    loose_synonyms = " ".join(_SYNONYMS.get(word, "") for word in name_words[1:])
    return {
        **dict.fromkeys(_split_words(found.place), _PLACE_SCORE),
        **dict.fromkeys(_split_words(loose_synonyms), _LOOSE_SYNONYM_SCORE),
        **dict.fromkeys(name_words + _split_words(synonyms), _SYNONYM_SCORE),
        **dict.fromkeys(_split_words(f"{found.label} {usual_label}"), _LABEL_SCORE),
    }


def _score_prefix(prefix: str, word_scores: dict[str, int]) -> int:
    """Return the best score of the words that start with `prefix`, or 0 if there is none."""
    scores = (
        score + _WHOLE_WORD_BONUS * (word == prefix)
        for word, score in word_scores.items()
        if word.startswith(prefix)
    )
    return max(scores, default=0)
