"""Detecting a text's format from its content, and finding the pattern among the words round it.

A *tag* is the text that starts a file and names its format, such as `[M2]` or `#Life 1.06`.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from glife.core import Snapshot
from glife.core.rules.rule_file import RuleFileText
from glife.formats import apgcode, board, life1x, macrocell, mcell, plaintext, rle
from glife.formats.base import ReadOptions
from glife.formats.header import find_rule_line
from glife.formats.markup import strip_markup
from glife.formats.rle import has_header, has_header_line
from glife.formats.text import HASH_LINE, Text
from glife.system import (
    InputError,
    OmissionNote,
)

_SAMPLE_BYTES = 2**16  # How much of the text is examined to detect its format or find its rule.
# The overlap between the samples from the start and the end of a short text, so that a line that
# the first sample cuts is whole in the second.
_SAMPLE_OVERLAP_BYTES = 1000
_MAX_BYTES_ABOVE_TAG = 2**20  # How far into the text a tag is looked for.

_TextReader = Callable[[Text, ReadOptions], Snapshot]

# Any # comment lines, which published files may have above their tag.
_COMMENTS_ABOVE = rb"(?i)(?:\s*+#.*+\n)*?\s*+"
# The reader of each format that has a tag, by a regular expression for the start of its files.
_READERS_BY_TAG: dict[bytes, _TextReader] = {
    _COMMENTS_ABOVE + rb"\[m2\]": macrocell.read,
    _COMMENTS_ABOVE + rb"#mcell": mcell.read,
    _COMMENTS_ABOVE + rb"#\s?life\s*+1\.05": life1x.read_105,
    _COMMENTS_ABOVE + rb"#\s?life\s*+1\.06": life1x.read_106,
    rb"\s*+!": plaintext.read,
}
# Any lines of ordinary words above a pattern, such as a mail's greeting.
_PROSE = re.compile(
    rb"""(?ix) (?>
        [ \t]*+ \n                                              # A blank line, or one that
      | (?! [ \t]*+ (?: [#!] | \[m[12] | x[spq][0-9]            # starts no format,
                      | x\s*+= | https?: ) )
        (?= [^\n]*? [ac-np-w]{2} )                              # has letters that cannot be cells,
        [^\n$]*+ \n                                             # and ends no row of RLE.
    )*+"""
)
# RLE data with no header, such as `bo$2bo$3o!`, but not a grid drawn in digits or in b and o.
_HEADERLESS_RLE = re.compile(
    rb"""(?x)
      \s*+                                      # In the usual letters:
        (?! [^!]*? (?<![0-9\n]) 0 | 0 )         # no count starts with 0,
        (?= [^!]*? o )                          # some cell lives,
        (?= [^!]*? [0-9$] | [^!]*+ ! \s*+ \Z )  # and it has a count, a `$` or a final `!`.
        [0-9bo$\s]++ (?: ! | \Z )
    | \s*+                                      # In other letters for the states:
        (?= [^!]*? \$ )                         # it has a `$`,
        (?= [^!]*? [oxyOA] )                    # and some cell lives.
        (?> [0-9boxyBO$.A-F]++ \s*? \n? )++ (?: ! | \s*+ \Z )"""
)
# Rows such as `#.#`, which use # for live cells and are not comments.
_BOARD_DRAWN_IN_HASHES = re.compile(rb"\s*+#[#. ]*+\n.*#")
_LIFE_105_POSITION_LINE = re.compile(rb"(?m)^[ \t]*+#P(?![A-Za-z])")  # Such as `#P -1 -1`.
# A .cells file whose first `!` comment comes below its rows.
_PLAINTEXT_ROWS_THEN_COMMENT = re.compile(rb"[.O*\s]++\n[ \t]*+!")


class RuleFileError(InputError):
    """A file that was given as a pattern is a Golly rule file, and holds no pattern."""

    def __init__(self, rule_name: str, rule_file: RuleFileText) -> None:
        super().__init__(rule_name, rule_file)
        self.rule_name = rule_name
        self.rule_file = rule_file

    def __str__(self) -> str:
        file = self.rule_file.file_name
        return (
            f"{file} is the rule {self.rule_name}, not a pattern; `glife view {file}` opens an "
            f"empty board under it, and `glife run soup:64x64 --rule {file}` runs a soup"
        )


def read_text(text: Text, options: ReadOptions) -> Snapshot:
    """Strip any markup from a text, and read its pattern in whichever text format it has."""
    if (name := re.match(rb"\s*+@RULE[ \t]++(\S++)", text.data)) and not has_header_line(text):
        raise RuleFileError(name[1].decode(), RuleFileText(text.data, text.display_name))
    pattern_part, rule_file = rle.split_off_rule_file(text)
    options = replace(options, rule_from_comment=_find_rule_in_comments(pattern_part))
    if rule_file and strip_markup(pattern_part).data == pattern_part.data:
        return _read_plain_text(
            text, options
        )  # What looks like markup is the rule file's own words.
    stripped = strip_markup(text)
    if stripped.data != text.data:
        text.warn(OmissionNote("the markup and the text round the pattern"))
    return _read_plain_text(stripped, options)


def _find_rule_in_comments(text: Text) -> tuple[str, str]:
    """Return the rule in a line such as `!Rule: B36/S23`, and that line's location for messages.

    Only the start and the end of the text are searched. Return two empty strings if there is none.
    """
    near_the_end = max(len(text.data) - _SAMPLE_BYTES, _SAMPLE_BYTES - _SAMPLE_OVERLAP_BYTES)
    tail_start = text.data.find(b"\n", near_the_end) + 1
    for start in (0, tail_start) if tail_start else (0,):
        if found := find_rule_line(text.data[start : start + _SAMPLE_BYTES]):
            offset, rule = found
            return rule, text.location(start + offset)
    return "", ""


def _read_plain_text(text: Text, options: ReadOptions) -> Snapshot:
    """Read a pattern in any of the text formats."""
    if not text.data or text.data.isspace():
        raise InputError(f"{text.display_name} is empty; it holds no pattern")
    prose = _PROSE.match(text.data, 0, _SAMPLE_BYTES)
    after_prose = text.slice(prose.end()) if prose else text
    reader, part = _detect_format(text, after_prose)
    if part is after_prose and prose and prose[0].strip():
        text.warn(OmissionNote("the text above the pattern"))
    return reader(part, options)


def _detect_format(text: Text, after_prose: Text) -> tuple[_TextReader, Text]:
    """Return the reader for the text's format, and the text to give to that reader.

    The second result is either `text` or `after_prose`, which is `text` without its leading prose.
    """
    for tag, reader in _READERS_BY_TAG.items():
        if re.match(tag, after_prose.data[:_MAX_BYTES_ABOVE_TAG]):
            # Converters to RLE carry the old format's comments over, tag and all.
            if reader is not macrocell.read and has_header_line(text):
                return rle.read, text
            return reader, after_prose
    if apgcode.APGCODE_START.match(after_prose.data):
        return apgcode.read, after_prose
    if has_header(text):
        return rle.read, text
    head = after_prose.data[:_SAMPLE_BYTES]
    if _HEADERLESS_RLE.match(HASH_LINE.sub(b"", head)) and not _BOARD_DRAWN_IN_HASHES.match(head):
        return rle.read, after_prose
    if _LIFE_105_POSITION_LINE.search(head):
        return life1x.read_105, after_prose
    if _PLAINTEXT_ROWS_THEN_COMMENT.match(head):
        return plaintext.read, after_prose
    return board.read, text
