"""Reading MCell (.mcl), which has settings on # lines and run-length data on its #L lines.

The data is like multistate RLE: `.` is dead, `A` to `X` are states 1 to 24, and `$` ends a row. The
#GAME line names a *game*, which is a family of rules with a notation of its own. A `builder`
collects the pattern's metadata and rule.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from glife.core import Snapshot
from glife.core.alignment import has_blocks
from glife.core.rule import shorten_rule
from glife.core.rules import mcell_games
from glife.core.rules.family import Family
from glife.core.rules.long_range import Cyclic
from glife.core.rules.margolus import Margolus
from glife.core.rules.rule_file import FileRule, RuleFileText
from glife.core.rules.two_state import TwoState
from glife.formats.base import ReadOptions
from glife.formats.embedded_rules import with_embedded_rule
from glife.formats.header import PatternBuilder
from glife.formats.runs import (
    DIGITS,
    STATE_LETTERS,
    SymbolStates,
    decode_states,
    drop_history_states,
    find_state_symbols,
)
from glife.formats.text import WHITESPACE, Text, decode_utf8
from glife.system import InputError, OmissionNote, quote, refuse_loss_unless_forced

_STATE_PREFIXES = b"abcdefghij"  # The prefixes of states above 24: `aA` is 25, `bA` is 49.
_MAX_RULE_LENGTH = 2**16  # The most characters in a rule that must be translated.
# The values of #GAME, as `_game` gives them, whose rule strings are in Golly's notation.
_GAMES_IN_GOLLYS_NOTATION = ("", "life", "generations", "largerthanlife")
# The parser of each other game but Rules table, which needs the pattern's states too.
_PARSERS_BY_GAME: dict[str, Callable[[str], Family | None]] = {
    "voteforlife": mcell_games.parse_vote,
    "vote": mcell_games.parse_vote,
    "weightedlife": mcell_games.parse_weighted_life,
    "weightedgenerations": mcell_games.parse_weighted_generations,
    "generalbinary": mcell_games.parse_general_binary,
    "neumannbinary": mcell_games.parse_neumann_binary,
    "1dbinary": mcell_games.parse_binary_1d,
    "1dtotalistic": mcell_games.parse_totalistic_1d,
    "cyclicca": Cyclic.parse,
    "margolus": Margolus.parse,
}

# Where a line break belongs in a file that was pasted as one line: before each `#` and capital, as
# in `#MCell 4.20 #RULE 23/3 #L 3A`.
_LOST_LINE_BREAK = re.compile(rb"(?<=.)(?=#[A-Z])")
# All that is not cells: the `#L` that starts a line of data, or the whole of any other # line.
# A word such as `#Length` is not data, but `#LAAA$` is.
_NOT_DATA = re.compile(rb"(?im)^[ \t]*+#(?:L(?:(?![a-z]{3})|(?-i:(?=[0-9A-X.$]++[ \t]*+$)))|.*)")
# One of `_STATE_PREFIXES` with no capital after it, like the `a` in `a$`. This is an error.
_PREFIX_WITHOUT_STATE = re.compile(rb"[a-j](?!\s*+[A-X])")
# A setting that glife uses, such as `#RULE 23/3`. The groups are its name and its value.
_SETTING_LINE = re.compile(r"(?i)#(GAME|RULE|GOLLY|BOARD|WRAP)(.*)")
# The start of a description (`#D`) or a name (`#N`), but not the setting `#DIV`.
_METADATA_PREFIX = re.compile(rb"#D(?!IV)|#d|#[Nn]\s")
# The value of #BOARD, such as `200x100`.
_BOARD_SIZE = re.compile(r"(?i)([0-9]{1,20})\s*x\s*([0-9]{1,20})")
# The part of a rule string that gives more than two states: `/2/4` in the Generations rule
# `345/2/4`, or `,C` in the Larger than Life rule `R2,C4,...`.
_MULTISTATE_NOTATION = re.compile(r"/.*/(?!2$)|,C(?![012],)")


class _Setting(NamedTuple):
    """The value of one of a file's settings, and the location of its line for messages."""

    value: str = ""
    location: str = ""


def read(text: Text, options: ReadOptions) -> Snapshot:
    """Read an MCell file."""
    builder = PatternBuilder(text, options)
    if text.is_one_line():
        text = text.with_data(_LOST_LINE_BREAK.sub(b"\n", text.data))
    settings = _read_settings(text, builder)
    text.warn(OmissionNote("MCell's settings"))
    body = _extract_data(text)
    data = body.data.translate(None, WHITESPACE)
    symbols = find_state_symbols(data, _STATE_PREFIXES)
    is_multistate = _set_rule(settings, max(symbols.values(), default=1), builder)

    topology = builder.resolve_rule().topology
    if data[-1:].isdigit():
        builder.refuse_truncated_file(
            f"{text.display_name} is cut short, since its data ends in a count"
        )
    symbols = _fit_states_to_rule(symbols, builder, is_multistate=is_multistate)
    cells = decode_states(data, symbols, 0, 0, body, options)
    x = 0
    y = 0
    if box := cells.bounds:
        if box.height > 1 and _is_one_dimensional(settings) and options.rule is None:
            raise InputError(
                f"{settings['GAME'].location}: a one-dimensional rule starts from one row, and "
                f"this file has {box.height:,}"
            )
        x = _centring_offset(topology.width, box.width)
        y = _centring_offset(topology.height, box.height)
    has_corner = has_blocks(builder.resolve_rule().rule)
    return builder.build(cells.moved(x, y), corner=(x, y) if has_corner else None)


def _read_settings(text: Text, builder: PatternBuilder) -> dict[str, _Setting]:
    """Give the builder the name and the comments, and return the settings by their names."""
    values: dict[str, list[str]] = {}
    locations: dict[str, str] = {}
    for line_number, line in text.iter_hash_lines():
        if setting := _SETTING_LINE.match(decode_utf8(line)):
            key = setting[1].upper()
            values.setdefault(key, []).append(setting[2].strip())
            locations[key] = text.line_location(line_number)
        elif _METADATA_PREFIX.match(line):
            builder.add_hash_line(decode_utf8(line))
    return {  # A long rule goes on over several lines.
        key: _Setting("".join(lines) if key == "RULE" else lines[-1], locations[key])
        for key, lines in values.items()
    }


def _game(settings: dict[str, _Setting]) -> str:
    """Return the file's game in lower case and without punctuation, such as "1dbinary", or ""."""
    return re.sub("[^a-z0-9]", "", settings.get("GAME", _Setting()).value.lower())


def _is_one_dimensional(settings: dict[str, _Setting]) -> bool:
    """Return whether the file's own rule makes each row from the one above it."""
    return _game(settings).startswith("1d") and "GOLLY" not in settings


def _set_rule(settings: dict[str, _Setting], max_state: int, builder: PatternBuilder) -> bool:
    """Give the builder a rule string made from the settings. Return whether the rule is multistate.

    `max_state` is the highest state in the data.
    """
    rule, location = settings.get("GOLLY") or settings.get("RULE", _Setting())
    family = None
    if "GOLLY" not in settings:
        try:
            family = _translate_rule(settings, max_state)
        except InputError:
            if builder.options.rule is None:  # The caller's rule may replace one that glife lacks.
                raise
            rule = ""
    is_multistate = bool(_MULTISTATE_NOTATION.search(rule.split(":")[0]))
    if family:
        rule = family.canonical_name
        is_multistate = family.states > 2
    if isinstance(family, FileRule) and family.source:
        rule_file = RuleFileText(family.source, f"{rule}.rule")
        builder.options = with_embedded_rule(builder.options, rule, rule_file)
    elif family:
        builder.options = builder.options.without_rule_file(rule)
    rule = rule or "B3/S23"
    if ":" not in rule:
        rule += _board_suffix(settings)
    builder.set_rule(rule, location or builder.file.display_name)
    return is_multistate


def _translate_rule(settings: dict[str, _Setting], max_state: int) -> Family | None:
    """Return the rule in the notation of the file's game, or None if `parse_rule` reads that."""
    game = _game(settings)
    title, game_location = settings.get("GAME", _Setting())
    rule, location = settings.get("RULE", _Setting())
    parsers = _PARSERS_BY_GAME | {
        "rulestable": lambda name: mcell_games.parse_rules_table(name, max_state)
    }
    if game in _GAMES_IN_GOLLYS_NOTATION:
        return None
    if game not in parsers:
        named = f" ({quote(rule)})" if rule else ""
        raise InputError(
            f"{game_location}: {quote(title)}{named} is a family of MCell's rules that glife does "
            "not run; give another with --rule"
        )
    if not rule:
        raise InputError(f"{game_location}: a file of {quote(title)} needs a #RULE line")
    if len(rule) > _MAX_RULE_LENGTH:
        raise InputError(
            f"{location}: the rule is over the limit of {_MAX_RULE_LENGTH:,} characters"
        )
    try:
        family = parsers[game]("".join(rule.split()))
        if not family:
            raise InputError(f"{quote(rule)} is not a rule of the game {quote(title)}")
        _require_same_background(family, settings)
    except InputError as error:
        raise InputError(f"{location}: {error}") from None
    return family


def _require_same_background(family: Family, settings: dict[str, _Setting]) -> None:
    """Refuse a B0 rule unless glife's background, which it never stores, is the same as MCell's.

    MCell's is dead at the start, and beyond dead edges always.
    """
    if not isinstance(family, TwoState) or not family.has_b0:
        return
    if family.period == 1 or not _board_suffix(settings).startswith(":T"):
        raise InputError(
            f"this rule is {quote(family.canonical_name)}, which makes empty space come alive; "
            "glife runs that as MCell does only with #WRAP 1, and if the background flashes"
        )


def _board_suffix(settings: dict[str, _Setting]) -> str:
    """Return the suffix of a rule string for the file's board, such as ":T200,100", or ""."""
    if "BOARD" not in settings:
        return ""
    board, location = settings["BOARD"]
    size = _BOARD_SIZE.fullmatch(board)
    if not size:
        raise InputError(f"{location}: write the board's size like #BOARD 200x100")
    kind = "T" if settings.get("WRAP", _Setting()).value == "1" else "P"
    # Time runs downwards in one dimension, so the board must not end or wrap that way.
    height = 0 if _is_one_dimensional(settings) else size[2]
    return f":{kind}{size[1]},{height}"


def _extract_data(text: Text) -> Text:
    """Return only the run-length data of the #L lines. Refuse any invalid character in it."""
    body = text.with_data(_NOT_DATA.sub(b"", text.data))
    if not any(code in body.data for code in STATE_LETTERS):
        body = body.with_data(body.data.upper())  # A prefix with no state after it is a state.
    stray = body.find_byte_not_in(DIGITS + STATE_LETTERS + _STATE_PREFIXES + WHITESPACE + b".$")
    if stray is None:
        lone_prefix = _PREFIX_WITHOUT_STATE.search(body.data)
        if not lone_prefix:
            return body
        stray = lone_prefix.start()
    raise body.error_at(stray, f"{body.quote_character(stray)} has no meaning in MCell's data")


def _fit_states_to_rule(
    symbols: SymbolStates, builder: PatternBuilder, *, is_multistate: bool
) -> SymbolStates:
    """Return `symbols`, a map from each symbol to its state, with only states that the rule has.

    A state that the rule lacks becomes 1. That loses nothing under a two-state rule, where MCell's
    higher states are only the ages of live cells. Under a multistate rule it is refused, unless
    reading is forced. A History rule's states are reduced to alive (odd) and dead (even) if the
    file is read under a two-state rule. `is_multistate` is about the file's own rule.
    """
    file = builder.file
    if builder.drops_history_states:
        builder.check_states(set(symbols.values()), file.display_name)
        return drop_history_states(symbols)
    rule = builder.resolve_rule().rule
    highest = max(symbols.values(), default=0)
    # Under a rule of two states, MCell's other states are only the ages of live cells.
    if (is_multistate or rule.states > 2) and highest >= rule.states:
        refuse_loss_unless_forced(
            builder.options.force,
            f"{file.display_name} has a cell of state {highest}, but {shorten_rule(rule)} "
            f"has only 0 to {rule.states - 1}, so the states that it lacks become 1",
            "give a --rule with more states",
            file.warn,
        )
    return {symbol: state if state < rule.states else 1 for symbol, state in symbols.items()}


def _centring_offset(board_side: int, pattern_side: int) -> int:
    """Return how far Golly moves the cells along one axis, to centre them on a bounded grid.

    The sides are in cells, along that axis. A `board_side` of 0 means that the axis is infinite.
    """
    if not board_side:
        return 0
    return max(0, (board_side + 1 - pattern_side) // 2) - board_side // 2
