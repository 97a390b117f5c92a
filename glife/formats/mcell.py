"""Reading MCell (.mcl), which has settings on # lines and run-length data on its #L lines.

The data is like multistate RLE: `.` is dead, `A` to `X` are states 1 to 24, and `$` ends a row. A
`builder` collects the pattern's metadata and rule.
"""

import re

from glife.core import Snapshot
from glife.formats.base import ReadOptions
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
# The values of #GAME whose rule strings are in Golly's notation.
_SUPPORTED_GAMES = ("", "life", "generations", "larger than life")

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


def read(text: Text, options: ReadOptions) -> Snapshot:
    """Read an MCell file."""
    builder = PatternBuilder(text, options)
    if text.is_one_line():
        text = text.with_data(_LOST_LINE_BREAK.sub(b"\n", text.data))
    _read_settings(text, builder)
    text.warn(OmissionNote("MCell's settings"))
    body = _extract_data(text)

    topology = builder.resolve_rule().topology
    data = body.data.translate(None, WHITESPACE)
    if data[-1:].isdigit():
        builder.refuse_truncated_file(
            f"{text.display_name} is cut short, since its data ends in a count"
        )
    symbols = _fit_states_to_rule(find_state_symbols(data, _STATE_PREFIXES), builder)
    cells = decode_states(data, symbols, 0, 0, body, options)
    x = 0
    y = 0
    if box := cells.bounds:
        x = _centring_offset(topology.width, box.width)
        y = _centring_offset(topology.height, box.height)
    return builder.build(cells.moved(x, y))


def _read_settings(text: Text, builder: PatternBuilder) -> None:
    """Give the builder the name, the comments, and a rule string made from the settings."""
    settings: dict[str, str] = {}
    locations: dict[str, str] = {}
    for line_number, line in text.iter_hash_lines():
        if setting := _SETTING_LINE.match(decode_utf8(line)):
            key = setting[1].upper()
            value = setting[2].strip()
            if key == "RULE":  # A long rule goes on over several lines.
                value = settings.get(key, "") + value
            settings[key] = value
            locations[key] = text.line_location(line_number)
        elif _METADATA_PREFIX.match(line):
            builder.add_hash_line(decode_utf8(line))
    game = settings.get("GAME", "")
    has_other_rule = "GOLLY" in settings or builder.options.rule is not None
    if game.lower() not in _SUPPORTED_GAMES and not has_other_rule:
        raise InputError(
            f"{locations['GAME']}: {quote(game)} is a family of rules that glife does not run; "
            "it runs MCell's Life and Generations families"
        )
    rule_key = "GOLLY" if "GOLLY" in settings else "RULE"
    rule = settings.get(rule_key) or "B3/S23"
    if "BOARD" in settings and ":" not in rule:
        size = _BOARD_SIZE.fullmatch(settings["BOARD"])
        if not size:
            raise InputError(f"{locations['BOARD']}: write the board's size like #BOARD 200x100")
        kind = "T" if settings.get("WRAP") == "1" else "P"
        rule += f":{kind}{size[1]},{size[2]}"
    builder.set_rule(rule, locations.get(rule_key, text.display_name))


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


def _fit_states_to_rule(symbols: SymbolStates, builder: PatternBuilder) -> SymbolStates:
    """Return `symbols`, a map from each symbol to its state, with only states that the rule has.

    A state that the rule lacks becomes 1. That loses nothing under a two-state rule, where MCell's
    higher states are only the ages of live cells. Under a multistate rule it is refused, unless
    reading is forced. A History rule's states are reduced to alive (odd) and dead (even) if the
    file is read under a two-state rule.
    """
    file = builder.file
    if builder.drops_history_states:
        builder.check_states(set(symbols.values()), file.display_name)
        return drop_history_states(symbols)
    rule = builder.resolve_rule().rule
    highest = max(symbols.values(), default=0)
    # Under a rule of two states, MCell's other states are only the ages of live cells.
    is_multistate = rule.states > 2 or _MULTISTATE_NOTATION.search(builder.rule.split(":")[0])
    if is_multistate and highest >= rule.states:
        refuse_loss_unless_forced(
            builder.options.force,
            f"{file.display_name} has a cell of state {highest}, but {rule} has only 0 to "
            f"{rule.states - 1}, so the states that it lacks become 1",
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
