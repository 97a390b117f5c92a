"""Reading and writing pattern files, with a module for each format.

A file is read in the format that its content shows, and written in the one that its name gives.
"""

from glife.formats.archives import SeveralPatternsError, ZipOfRulesError, patterns_in_zip
from glife.formats.base import ReadOptions
from glife.formats.detection import RuleFileError
from glife.formats.reading import READ_EXTENSIONS, ReadResult, read_file, read_pattern, read_stream
from glife.formats.thumbnail import draw_preview, preview_png, shade_cells
from glife.formats.writing import (
    WRITE_EXTENSIONS,
    check_extension,
    check_format,
    keeps_comments,
    keeps_everything,
    pattern_text,
    save_pattern,
)

__all__ = [
    "READ_EXTENSIONS",
    "WRITE_EXTENSIONS",
    "ReadOptions",
    "ReadResult",
    "RuleFileError",
    "SeveralPatternsError",
    "ZipOfRulesError",
    "check_extension",
    "check_format",
    "draw_preview",
    "keeps_comments",
    "keeps_everything",
    "pattern_text",
    "patterns_in_zip",
    "preview_png",
    "read_file",
    "read_pattern",
    "read_stream",
    "save_pattern",
    "shade_cells",
]
