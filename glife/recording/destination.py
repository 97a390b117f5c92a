"""Where a recording goes: its kind of file, its numbered names, and what it may replace."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from glife.sources import spare_the_source
from glife.system import InputError, refuse_loss, require_writable, same_file, user_path
from glife.system.outputs import is_replaceable, remember_output, require_replaceable

Medium = Literal["gif", "mp4", "still", "frames"]

EDITOR = "the editor"  # The writer of what is recorded in the window.

_FRAME_NUMBER = re.compile(r"%(?:0[1-9])?d")


def medium_of(path: str | os.PathLike[str]) -> Medium:
    """The kind of recording that a file name asks for."""
    name = user_path(path).name
    match Path(name).suffix.lower():
        case ".gif":
            return "gif"
        case ".mp4":
            return "mp4"
        case ".png":
            return "frames" if _FRAME_NUMBER.search(name) else "still"
    raise InputError(
        f"cannot record to {os.fspath(path)}: end the name in .gif, .mp4 or .png "
        "(frame-%04d.png for numbered frames)"
    )


@dataclass(frozen=True)
class Destination:
    """The name of a recording, and who writes it.

    `writer` is a command, as in `glife.system.outputs`. It may replace its own earlier output, and
    with `force` any file.
    """

    path: Path
    writer: str
    force: bool = False

    @staticmethod
    def confirmed(path: Path) -> "Destination":
        """A name from the editor's file dialog, which has asked before replacing a file."""
        return Destination(path, EDITOR, force=True)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @property
    def medium(self) -> Medium:
        return medium_of(self.path)

    def frame_file(self, number: int) -> Path:
        """The file of one numbered frame."""
        name = _FRAME_NUMBER.sub(lambda match: match[0] % number, self.path.name)
        return self.path.with_name(name)

    def existing_files(self) -> list[Path]:
        """The files that have its name. For numbered frames, those of any number, in order."""
        if self.medium != "frames":
            return [self.path] if self.path.is_file() else []
        before, *after = map(re.escape, _FRAME_NUMBER.split(self.path.name))
        numbered = re.compile(f"{before}([0-9]+){'[0-9]+'.join(after)}", re.IGNORECASE)
        try:
            names = [file.name for file in self.path.parent.iterdir()]
        except OSError:  # A folder that cannot be listed: each frame is checked as it is written.
            return []
        numbers = {int(match[1]) for match in map(numbered.fullmatch, names) if match}
        # Another padding is another series, and the disk decides whether another case is.
        return [file for file in map(self.frame_file, sorted(numbers)) if file.is_file()]

    def require_safe(self, source: object, **inputs: object) -> None:
        """Refuse, before any work, a name that cannot be written or that would destroy a file.

        `source` and `inputs`, such as the script and the theme, are what the recording reads.
        """
        medium = self.medium
        require_writable(self.path)
        if self.force:
            return
        existing = self.existing_files()
        spare_the_source(source, existing)
        for role, name in inputs.items():
            if isinstance(name, str | os.PathLike) and any(same_file(f, name) for f in existing):
                refuse_loss(
                    f"{os.fspath(name)} is the {role} that is being read, and would be destroyed",
                    cure="choose another name",
                )
        if medium != "frames":
            require_replaceable(self.path, self.writer)
        elif others := [file for file in existing if not self.is_own(file)]:
            more = f" and {len(others) - 1:,} more" if len(others) > 1 else ""
            refuse_loss(
                f"the frames {self.path} would take the place of {others[0]}{more}, which "
                f"{self.writer} did not write, or which changed since",
                cure="choose another name",
            )

    def require_replaceable(self, file: Path) -> None:
        """Check a file again just before it is written, since it may have appeared meanwhile."""
        if not self.force:
            require_replaceable(file, self.writer)

    def is_own(self, file: Path) -> bool:
        """Whether the file is the writer's own earlier output, or holds nothing."""
        return is_replaceable(file, self.writer)

    def remember(self, file: Path) -> None:
        """Note that the writer has finished this file, so that it may replace it next time."""
        remember_output(file, self.writer)
