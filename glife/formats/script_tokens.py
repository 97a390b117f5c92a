"""Splitting the LifeViewer script in a pattern's comments into tokens, and removing some of them.

LifeViewer is the pattern viewer of conwaylife.com. Its *script* is the text of every *block*, which
runs from `[[` to `]]` and may span lines. A *token* is a word or a string in quotes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

# A "[[" that stands alone as a word, as in "#C [[ ZOOM 4 ]]".
_BLOCK_OPENING = re.compile(r"(?<!\S)\[\[(?!\S)")
# A string in quotes, such as "a glider", or a word, such as ZOOM.
_TOKEN = re.compile(r'"(?>\\.|.){0,500}?"(?!\S)|\S+')
# A PASTE command after a "[[", however badly the block is formed. In lower case it is also a word
# of prose, so it must then have a coordinate.
PASTE_IN_BLOCK = (
    r"\[\[(?>[^][]|\[(?!\[)|\](?!\]))*?(?<![\w\"])(?:PASTE\s|(?i:paste)\s++\S++\s++-?[0-9])"
)


class Token(NamedTuple):
    """A token of a script, and its place in the comments."""

    text: str
    line: int  # The index of its comment.
    start: int  # Its offset in that comment.


def iter_blocks(comments: Sequence[str]) -> Iterator[list[Token]]:
    """Yield each block's tokens, from its `[[` to its `]]`. An unclosed block is ignored."""
    block: list[Token] = []
    for line, comment in enumerate(comments):
        position = 0
        if not block:
            opening = _BLOCK_OPENING.search(comment)
            if not opening:
                continue
            position = opening.start()
        for match in _TOKEN.finditer(comment, position):
            token = Token(match[0], line, match.start())
            if token.text == "[[":
                block = [token]
            elif block:
                block.append(token)
                if token.text == "]]":
                    yield block
                    block = []


def iter_tokens(comments: Sequence[str]) -> Iterator[Token]:
    """Yield the tokens of the script, without the brackets of its blocks."""
    for block in iter_blocks(comments):
        yield from _join_strings(block[1:-1])


def _join_strings(tokens: list[Token]) -> list[Token]:
    """Return the tokens, with the words of each string that spans lines, or is long, as one."""
    joined: list[Token] = []
    opening = None  # The index in `joined` of the first word of a string that is still open.
    for token in tokens:
        joined.append(token)
        if token.text.endswith('"') and opening is not None and '"' not in token.text[:-1]:
            text = " ".join(word.text for word in joined[opening:])
            joined[opening:] = [joined[opening]._replace(text=text)]
            opening = None
        elif token.text.startswith('"'):
            opening = None if token.text[1:].endswith('"') else len(joined) - 1
    return joined


def remove_tokens(comments: Sequence[str], tokens: Iterable[Token]) -> list[str | None]:
    """Return each comment without these tokens, or None for one of which they leave nothing.

    A block that loses all its tokens loses its brackets too.
    """
    unwanted = set(tokens)
    for opening, *inside, closing in iter_blocks(comments):
        if inside and unwanted.issuperset(inside):
            unwanted |= {opening, closing}
    unwanted_by_line = defaultdict(list)
    for token in sorted(unwanted, key=lambda token: token.start):
        unwanted_by_line[token.line].append(token)
    remaining: list[str | None] = list(comments)
    for line, line_tokens in unwanted_by_line.items():
        starts = [0, *(token.start + len(token.text) for token in line_tokens)]
        stops = [*(token.start for token in line_tokens), None]
        pieces = (comments[line][a:b].strip() for a, b in zip(starts, stops, strict=True))
        remaining[line] = " ".join(filter(None, pieces)) or None
    return remaining
