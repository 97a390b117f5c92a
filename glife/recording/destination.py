"""The file that a recording goes to: its format, its numbered names, and what it may replace."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from glife.sources import refuse_overwriting_input
from glife.system import InputError, refuse_loss, require_writable, same_file, user_path
from glife.system.outputs import is_replaceable, remember_output, require_replaceable

# A "still" is one PNG file, and "frames" is a series of numbered PNG files.
OutputFormat = Literal["gif", "mp4", "still", "frames"]

_WRITTEN_BY_EDITOR = "the editor"  # The value of `written_by` for a recording made in the editor.
# The printf field for the frame's number in a file name: "%d", or "%04d" as in "frame-%04d.png".
_FRAME_NUMBER_PLACEHOLDER = re.compile(r"%(?:0[1-9])?d")


def output_format_of(path: str | os.PathLike[str]) -> OutputFormat:
    """Return the output format that a file name asks for."""
    name = user_path(path).name
    match Path(name).suffix.lower():
        case ".gif":
            return "gif"
        case ".mp4":
            return "mp4"
        case ".png":
            return "frames" if _FRAME_NUMBER_PLACEHOLDER.search(name) else "still"
    raise InputError(
        f"cannot record to {os.fspath(path)}: end the name in .gif, .mp4 or .png "
        "(frame-%04d.png for numbered frames)"
    )


@dataclass(frozen=True)
class Destination:
    """The path of a recording, and which existing files the recording may replace."""

    path: Path
    # The name of the command that is recording. glife logs which command wrote each file, and a
    # command may replace its own earlier output.
    written_by: str
    force: bool = False  # Whether any other file may be replaced too.

    @staticmethod
    def from_file_dialog(path: Path) -> "Destination":
        """Return the destination for a path from the file dialog, which asks before replacing."""
        return Destination(path, _WRITTEN_BY_EDITOR, force=True)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @property
    def output_format(self) -> OutputFormat:
        """The format that the file's name asks for."""
        return output_format_of(self.path)

    def frame_file(self, number: int) -> Path:
        """Return the path of one numbered frame."""
        name = _FRAME_NUMBER_PLACEHOLDER.sub(lambda match: match[0] % number, self.path.name)
        return self.path.with_name(name)

    def existing_files(self) -> list[Path]:
        """Return the existing file at the path, or all the existing numbered frames, in order."""
        if self.output_format != "frames":
            return [self.path] if self.path.is_file() else []
        before, *after = map(re.escape, _FRAME_NUMBER_PLACEHOLDER.split(self.path.name))
        numbered = re.compile(f"{before}([0-9]+){'[0-9]+'.join(after)}", re.IGNORECASE)
        try:
            names = [file.name for file in self.path.parent.iterdir()]
        except OSError:  # The folder cannot be listed, but each frame is checked as it is written.
            return []
        numbers = {int(match[1]) for match in map(numbered.fullmatch, names) if match}
        # Another padding is another series, and the file system decides whether another case is.
        return [file for file in map(self.frame_file, sorted(numbers)) if file.is_file()]

    def require_safe(self, source: object, **other_inputs: object) -> None:
        """Raise an error if the path cannot be written, or if writing it would destroy a file.

        `source` and `other_inputs`, such as the script and the theme, are what the recording reads.
        """
        output_format = self.output_format
        require_writable(self.path)
        if self.force:
            return
        existing = self.existing_files()
        refuse_overwriting_input(source, existing)
        for role, name in other_inputs.items():
            if not isinstance(name, str | os.PathLike):
                continue
            if any(same_file(file, name) for file in existing):
                refuse_loss(
                    f"{os.fspath(name)} is the {role} that is being read, and would be destroyed",
                    remedy="choose another name",
                )
        if output_format != "frames":
            require_replaceable(self.path, self.written_by)
            return
        foreign_files = [file for file in existing if not self.is_own_output(file)]
        if foreign_files:
            more = f" and {len(foreign_files) - 1:,} more" if len(foreign_files) > 1 else ""
            refuse_loss(
                f"the frames {self.path} would take the place of {foreign_files[0]}{more}, which "
                f"{self.written_by} did not write, or which changed since",
                remedy="choose another name",
            )

    def require_replaceable(self, file: Path) -> None:
        """Raise an error if `file` exists and may not be replaced.

        This is called just before writing, since a file may have appeared during the recording.
        """
        if not self.force:
            require_replaceable(file, self.written_by)

    def is_own_output(self, file: Path) -> bool:
        """Return whether the file is this command's own earlier output, or is missing or empty."""
        return is_replaceable(file, self.written_by)

    def remember_output(self, file: Path) -> None:
        """Log that this command wrote the file, so that the command may replace it next time."""
        remember_output(file, self.written_by)
