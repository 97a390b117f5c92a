"""MCell (.mcl): settings on # lines, and run-length data on the #L lines."""

import re

from glife.core import Snapshot
from glife.formats.base import About, ReadOptions
from glife.formats.runs import DIGITS, STATE_LETTERS, decode_states, states_in
from glife.formats.text import BLANKS, Text, string
from glife.system import InputError, LeftOut, quoted, require_force

_PREFIXES = b"abcdefghij"
_GAMES = ("", "life", "generations", "larger than life")  # Those that spell rules as Golly does.
_NOT_DATA = re.compile(rb"(?im)^[ \t]*+#(?:L(?![a-z]{3})|.*)")


def read(text: Text, options: ReadOptions) -> Snapshot:
    about = About(text, options)
    if b"\n" not in text.data.strip():  # The line breaks were lost.
        text = text.changed(re.sub(rb"(?<=.)(?=#[A-Z])", b"\n", text.data))
    _read_settings(text, about)
    text.tell(LeftOut("MCell's settings"))
    body = text.changed(_NOT_DATA.sub(b"", text.data))
    if not any(code in body.data for code in STATE_LETTERS):
        body = body.changed(body.data.upper())  # A prefix with no state after it is a state.
    stray = body.first_outside(DIGITS + STATE_LETTERS + _PREFIXES + BLANKS + b".$")
    if stray is None and (alone := re.search(rb"[a-j](?!\s*+[A-X])", body.data)):
        stray = alone.start()
    if stray is not None:
        raise body.error(stray, f"{body.quote_character(stray)} has no meaning in MCell's data")

    rule, topology = about.spelled()
    data = body.data.translate(None, BLANKS)
    if data[-1:].isdigit():
        about.refuse_cut_file(f"{text.where} is cut short, since its data ends in a count")
    symbols = states_in(data, _PREFIXES)
    if about.drops_marks:
        about.check_states(set(symbols.values()), text.where)
        symbols = {symbol: state & 1 for symbol, state in symbols.items()} | {b"A": 1}
    else:
        # Under a rule of two states, MCell's other states are only the ages of live cells.
        has_states = rule.states > 2 or re.search(
            r"/.*/(?!2$)|,C(?![012],)", about.rule.split(":")[0]
        )
        if has_states and (highest := max(symbols.values(), default=0)) >= rule.states:
            require_force(
                options.force,
                f"{text.where} has a cell of state {highest}, but {rule} has only 0 to "
                f"{rule.states - 1}, so the states that it lacks become 1",
                "give a --rule with more states",
                text.tell,
            )
        symbols = {symbol: state if state < rule.states else 1 for symbol, state in symbols.items()}

    x = y = 0
    blocks = decode_states(data, symbols, 0, 0, body, options)
    if box := blocks.bounds:
        x, y = _shift(topology.width, box.width), _shift(topology.height, box.height)
    return about.pattern(blocks.moved(x, y))


def _read_settings(text: Text, about: About) -> None:
    settings: dict[str, str] = {}
    places: dict[str, str] = {}
    for number, line in text.hash_lines():
        if setting := re.match(r"(?i)#(GAME|RULE|GOLLY|BOARD|WRAP)(.*)", string(line)):
            key = setting[1].upper()
            settings[key] = (settings.get(key, "") if key == "RULE" else "") + setting[2].strip()
            places[key] = text.line_place(number)
        elif re.match(rb"#D(?!IV)|#d|#[Nn]\s", line):
            about.add_hash_line(string(line))
    game = settings.get("GAME", "")
    if game.lower() not in _GAMES and "GOLLY" not in settings and about.options.rule is None:
        raise InputError(
            f"{places['GAME']}: {quoted(game)} is a family of rules that glife does not run; "
            "it runs MCell's Life and Generations families"
        )
    key = "GOLLY" if "GOLLY" in settings else "RULE"
    rule = settings.get(key) or "B3/S23"
    if "BOARD" in settings and ":" not in rule:
        size = re.fullmatch(r"(?i)([0-9]{1,20})\s*x\s*([0-9]{1,20})", settings["BOARD"])
        if not size:
            raise InputError(f"{places['BOARD']}: write the board's size like #BOARD 200x100")
        rule += f":{'T' if settings.get('WRAP') == '1' else 'P'}{size[1]},{size[2]}"
    about.set_rule(rule, places.get(key, text.where))


def _shift(board: int, live: int) -> int:
    """How far Golly moves the data along one side, to centre it on the board."""
    return max(0, (board + 1 - live) // 2) - board // 2 if board else 0
