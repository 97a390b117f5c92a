"""Detecting a text's format from its content, and finding the pattern among the words round it.

A *tag* is the text that starts a file and names its format, such as `[M2]` or `#Life 1.06`.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from glife.core import Snapshot
from glife.core.rules.rule_file import RuleFileText, file_stem
from glife.formats import apgcode, board, life1x, macrocell, mcell, plaintext, rle, wire_board
from glife.formats.base import ReadOptions
from glife.formats.embedded_rules import with_embedded_rule
from glife.formats.header import MAX_RULE_LINE_BYTES, find_rule_line
from glife.formats.markup import strip_markup, strip_quoting
from glife.formats.posted_rules import PostedRule, find_bare_rule, split_off_rules
from glife.formats.rle_header import HEADER_SIZE, has_header, has_header_line
from glife.formats.skipped_text import check_skipped_text, find_drawings
from glife.formats.text import HASH_LINE, Text, find_line_end
from glife.system import InputError, OmissionNote
from glife.system.errors import as_argument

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
    _COMMENTS_ABOVE + rb"\[m[12]\]": macrocell.read,
    _COMMENTS_ABOVE + rb"#mcell": mcell.read,
    _COMMENTS_ABOVE + rb"#\s?life\s*+1\.0[56]": life1x.read,
    rb"\s*+!": plaintext.read,
}
# Any lines of ordinary words above a pattern, such as a mail's greeting.
_PROSE = re.compile(
    rb"""(?ix) (?>
        [ \t]*+ \n                                              # A blank line, or one that
      | (?! [ \t]*+ (?: [#!] | \[m[12] | x[spq][0-9]            # starts no format,
                      | x\s*+= | https?: ) )
        (?= [^\n]*? [ac-np-w]{2} )                              # has letters that cannot be cells,
        (?! (?-i: (?> [0-9bo.] | [p-y]?[A-X] ){20,}+ ) \n )     # is no line of multistate data,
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
# A sign of a pattern that is not a drawing: a format's first line, RLE data or an apgcode.
_PATTERN_EVIDENCE = re.compile(
    rb"(?im)^[ \t]*+(?:#life ?1|#mcell|!name"
    rb"|[^#\n]*?(?:(?-i:[0-9$][boA-X]!)|(?<!\w)x[spq][0-9]++_))"
)
_RULE_FILE_START = re.compile(_COMMENTS_ABOVE + rb"@RULE")
# Rows such as `#.#`, which use # for live cells and are not comments.
_BOARD_DRAWN_IN_HASHES = re.compile(rb"\s*+#[#. ]*+\n.*#")
# A .cells file whose first `!` comment comes below its rows.
_PLAINTEXT_ROWS_THEN_COMMENT = re.compile(rb"[.O*\s]++\n[ \t]*+!")


class RuleFileError(InputError):
    """A file that was given as a pattern is a Golly rule file, and holds no pattern.

    `path` is one at which `--rule` finds that rule, or "" for a post or a text that is in no file.
    """

    def __init__(self, rule_name: str, rule_file: RuleFileText, path: str = "") -> None:
        super().__init__(rule_name, rule_file, path)
        self.path = path
        self.rule_name = rule_name
        self.rule_file = rule_file

    def __str__(self) -> str:
        file = as_argument(self.path or f"{file_stem(self.rule_name)}.rule")
        first_step = "" if self.path else f"once the rule's text alone is saved as {file}, "
        return (
            f"{self.rule_file.file_name} is the rule {self.rule_name}, not a pattern; {first_step}"
            f"`glife view {file}` opens an empty board under it, and "
            f"`glife run soup:64x64 --rule {file}` runs a soup"
        )


def read_text(text: Text, options: ReadOptions) -> Snapshot:
    """Strip any markup from a text, and read its pattern in whichever text format it has."""
    unquoted = strip_quoting(text)
    rest, rules = split_off_rules(unquoted)
    if not rules and (bare_rule := find_bare_rule(unquoted)):
        raise RuleFileError(bare_rule.name, bare_rule.file)
    if rules and not _holds_a_pattern(rest):
        rule = next((rule for rule in rules if rule.is_complete), rules[0])
        is_whole_file = len(rules) == 1 and _RULE_FILE_START.match(text.data)
        file = RuleFileText(text.data, text.display_name) if is_whole_file else rule.file
        raise RuleFileError(rule.name, file)

    pattern_part, rule_file = rle.split_off_rule_file(text)
    is_rle_with_its_rule = (
        rule_file
        and (not rules or (len(rules) == 1 and _is_all_rule(rule_file, rules[0])))
        and _is_free_of_markup(pattern_part)
    )
    if is_rle_with_its_rule:  # What looks like markup is the rule file's own words.
        options = replace(options, rule_from_comment=_find_rule_in_comments(pattern_part))
        return _read_plain_text(text, options)

    options = replace(options, rule_from_comment=_find_rule_in_comments(rest))
    stripped = strip_markup(rest, force=options.force)
    if stripped.data != text.data:
        text.warn(OmissionNote("the markup and the text round the pattern"))
    return _read_plain_text(stripped, _with_posted_rules(options, rules, text))


def _holds_a_pattern(text: Text) -> bool:
    """Return whether there are cells outside the text's # comments."""
    bare = text.without(HASH_LINE)
    return bool(
        HEADER_SIZE.search(bare.data)
        or has_header(bare)
        or _PATTERN_EVIDENCE.search(text.data)
        or find_drawings(bare.data)
    )


def _is_all_rule(text: Text, rule: PostedRule) -> bool:
    """Return whether the text is this rule file, with nothing after it but # comments."""
    after = text.data.lstrip()[len(rule.file.data) :]
    return not HASH_LINE.sub(b"", after).strip() and b"[[" not in after


def _is_free_of_markup(text: Text) -> bool:
    """Return whether stripping markup would leave the text as it is."""
    silent = replace(text, warn=lambda message: None)
    return strip_markup(strip_quoting(silent), force=True).data == text.data


def _with_posted_rules(options: ReadOptions, rules: list[PostedRule], text: Text) -> ReadOptions:
    """Return options under which the names of the text's rules mean those rules.

    The first is also the rule of a pattern that names none.
    """
    files: dict[str, RuleFileText] = {}
    for name, file, is_complete in rules:
        if is_complete and files.setdefault(name, file).data.split() != file.data.split():
            location = text.line_location(file.first_line)
            text.warn(f"{location}: there is another rule {name} here; only the first was read")
    for name, file in files.items():
        options = with_embedded_rule(options, name, file)
    if files and not options.rule_from_comment[0]:
        name, file = next(iter(files.items()))
        options = replace(options, rule_from_comment=(name, text.line_location(file.first_line)))
    return options


def _find_rule_in_comments(text: Text) -> tuple[str, str]:
    """Return the rule in a line such as `!Rule: B36/S23`, and that line's location for messages.

    Only the start and the end of the text are searched. Return two empty strings if there is none.
    """
    near_the_end = max(len(text.data) - _SAMPLE_BYTES, _SAMPLE_BYTES - _SAMPLE_OVERLAP_BYTES)
    tail_start = text.data.find(b"\n", near_the_end) + 1
    for start in (0, tail_start) if tail_start else (0,):
        # The last line is taken whole, since a long-range rule can be longer than the sample.
        stop = find_line_end(text.data, start + _SAMPLE_BYTES)
        sample = text.data[start : min(stop, start + MAX_RULE_LINE_BYTES)]
        if found := find_rule_line(sample):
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
        check_skipped_text(text.slice(0, prose.end()), len(part.data), force=options.force)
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
    if life1x.UNTAGGED_EVIDENCE.search(head):
        return life1x.read, after_prose
    if _PLAINTEXT_ROWS_THEN_COMMENT.match(head):
        return plaintext.read, after_prose
    return _read_board, text


def _read_board(text: Text, options: ReadOptions) -> Snapshot:
    """Read a grid of characters, which is a WireWorld circuit or else a plain board."""
    if drawing := wire_board.find_drawing(text, options):
        return wire_board.read(drawing, options)
    try:
        return board.read(text, options)
    except InputError:
        if error := wire_board.explain_refusal(text):
            raise error from None
        raise
