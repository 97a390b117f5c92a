"""Names that tell an editor's tabs apart, even when their documents have the same title."""

import collections
from collections.abc import Sequence
from typing import NamedTuple

from glife.editor.tab import Tab


class TabName(NamedTuple):
    """What a tab is called."""

    title: str  # Its document's title.
    qualifier: str  # What sets it apart from others of that title: a folder, a number or nothing.

    def __str__(self) -> str:
        return f"{self.title} ({self.qualifier})" if self.qualifier else self.title


def name_tabs(tabs: Sequence[Tab]) -> dict[Tab, TabName]:
    """Return a distinct name for each tab.

    Tabs of one title are qualified by their files' folders if those differ. Otherwise all but the
    oldest are numbered.
    """
    by_title = collections.defaultdict(list)
    for tab in sorted(tabs, key=lambda tab: tab.number):
        by_title[tab.document.title].append(tab)
    names = {}
    for title, namesakes in by_title.items():
        paths = [tab.document.path for tab in namesakes]
        folders = [path.parent.name if path else "" for path in paths]
        if len(namesakes) > 1 and len(set(folders)) == len(folders):
            qualifiers = folders
        else:
            qualifiers = ["", *map(str, range(2, len(namesakes) + 1))]
        for tab, qualifier in zip(namesakes, qualifiers, strict=True):
            names[tab] = TabName(title, qualifier)
    return names
