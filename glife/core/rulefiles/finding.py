"""Where rule files are looked for. A rule's name is only ever the name of a file, never a path."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from glife.core.families.tabled import Tabled
from glife.core.rulefiles.sections import MOST_BYTES, RuleText, colour_section, read_rule
from glife.system import InputError, user_path

Shelf = Callable[[str], RuleText | None]  # Gives the file that has this name.

_ENDINGS = ".rule", ".table", ".tree"


def find_rule(name: str, shelves: Iterable[Shelf]) -> Tabled | None:
    stem = re.sub(r"[/\\:\0]", "_", name)
    for shelf in shelves:
        if file := next(filter(None, (shelf(stem + ending) for ending in _ENDINGS)), None):
            rule = read_rule(name, file)
            shared = (
                not rule.colours and "-" in stem and shelf(f"{stem.rsplit('-', 1)[0]}-shared.rule")
            )
            if shared:
                return read_rule(name, RuleText(rule.source + colour_section(shared), file.where))
            return rule
    return None


def folder_shelf(folder: Path) -> Shelf:
    def take(name: str) -> RuleText | None:
        if not os.path.isfile(path := folder / name):  # noqa: PTH113 - never raises
            return None
        try:
            with path.open("rb") as file:
                return RuleText(file.read(MOST_BYTES + 1), str(path))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror or error}") from error

    return take


def holding(name: str, text: RuleText) -> Shelf:
    """A shelf with one rule on it."""
    return lambda wanted: text if wanted == re.sub(r"[/\\]", "_", name) + _ENDINGS[0] else None


def users_rules(name: str) -> RuleText | None:
    """The shelf of the folders in GLIFE_RULES."""
    folders = filter(str.strip, os.environ.get("GLIFE_RULES", "").split(os.pathsep))
    return next(filter(None, (folder_shelf(user_path(folder))(name) for folder in folders)), None)
