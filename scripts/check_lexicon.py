"""Hold `glife.identify` to what the Life Lexicon states about its patterns.

    python scripts/check_lexicon.py [--engine gpu|numpy] [--lexicon FOLDER]

An entry's heading states its period, as "(p3)" or "(c/4 diagonally, p4)". The first diagram under
it must have that period and speed. Each name that the census takes from the Lexicon must be that of
an entry with the object in a diagram, and so must each title in the gallery that cites the Lexicon.
The Lexicon comes with Debian's golly package.
"""

import argparse
import html
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import glife
from glife.analysis import Identification, identify
from glife.sources.gallery import name_key, shipped_entries

LEXICON = Path("/usr/share/golly/Help/Lexicon")
NAMES = Path(__file__).parent.parent / "patterns/names.toml"

_WITH_GLIDER = "The diagram shows it acting on gliders, so the whole does not repeat."
# Diagrams that are not simply the still life, oscillator or spaceship that the heading suggests.
EXPLAINED = {
    "new gun": "It is a gun, and the stated period is that of its growth.",
    "pufferfish": "It is a puffer, and the stated period is that of its growth.",
    "Simkin glider gun": "It is a gun, drawn with a snake that catches gliders in pairs: 2 x 120.",
    "PPS": "The diagram is only the mechanism, without the two spiders that push it.",
    "boojum reflector": _WITH_GLIDER,
    "buckaroo": _WITH_GLIDER,
    "eater5": _WITH_GLIDER,
    "natural Heisenburp": _WITH_GLIDER,
    **{f"p{period} bouncer": _WITH_GLIDER for period in (5, 6, 7)},
    **{f"p{period} bumper": _WITH_GLIDER for period in (4, 6, 7, 11)},
}
# The gallery's titles that are not their entry's heading, each with the words by which the entry
# says the same. The rest differ only in spelling.
TITLES_FROM_TEXT = {
    "10-cell infinite growth": "10-cell patterns with infinite growth",
    "First puffer": "the very first one",
    "Period-8 backrake": "A p8 example",
}
SPELT_OUT = {
    "AK94 gun": "AK-94",
    "figure-8": "Figure eight",
    "HW emulator": "Heavyweight emulator",
    "HWSS": "Heavyweight spaceship",
    "LWSS": "Lightweight spaceship",
    "MWSS": "Middleweight spaceship",
    "p22 gun": "Period-22 glider gun",
    "p44 MWSS gun": "Period-44 MWSS gun",
    "p60 gun": "Period-60 glider gun",
}

_HEADING = re.compile(
    r"\((?:(?P<cells>[0-9]*|\([0-9]+,[0-9]+\))c/(?P<per>[0-9]+) ?(?P<way>[a-z]*), )?"
    r"p(?P<period>[0-9]+)\)"
)


class Claim(NamedTuple):
    name: str
    pattern: glife.Pattern
    kind: str
    period: int
    speed: str | None  # As identify writes it. The direction is missing if the heading omits it.


def entries(folder: Path = LEXICON) -> Iterator[tuple[str, str, list[str]]]:
    """Each one's name, text and diagrams."""
    for page in sorted(folder.glob("lex_?.htm")):
        for entry in re.split(r"<p><a name=[^>]*>:</a>", page.read_text("latin-1"))[1:]:
            name, _, text = (_plain(part) for part in entry.partition("</b>"))
            yield name, text, re.findall(r'"lexpatt:">(.*?)</a>', entry, re.DOTALL)


def claims(folder: Path = LEXICON) -> Iterator[Claim]:
    """Every entry that has a diagram and a period in its heading."""
    for name, text, diagrams in entries(folder):
        if (heading := _HEADING.match(text)) and diagrams:
            period, speed = int(heading["period"]), _speed(heading)
            kind = "spaceship" if speed else "oscillator" if period > 1 else "still life"
            yield Claim(name, _drawn(diagrams[0]), kind, period, speed)


def wrong_names(folder: Path = LEXICON) -> Iterator[str]:
    """Those in the census's table whose objects are in no diagram of that entry."""
    lexicon = {name: (text, diagrams) for name, text, diagrams in entries(folder)}
    for apgcode, name in tomllib.loads(NAMES.read_text())["lexicon"].items():
        text, diagrams = lexicon.get(name, ("", []))
        if other_name := re.fullmatch(r"= (.*)\.", text):
            _, diagrams = lexicon[other_name[1]]
        counted = (glife.census(_drawn(diagram), generations=0) for diagram in diagrams)
        alone = [
            [(o.apgcode, o.count) for o in one.objects] for one in counted if not one.unsettled
        ]
        if [(apgcode, 1)] not in alone:
            yield name


def iter_wrong_titles(folder: Path = LEXICON) -> Iterator[str]:
    """Yield the gallery's titles whose cells or name are not those of the entry that they cite."""
    lexicon = {name: (text, diagrams) for name, text, diagrams in entries(folder)}
    for entry in shipped_entries():
        cited = re.search(r'(?m)^#C Source: Life Lexicon, "(.*)"$', entry.path.read_text("utf-8"))
        if not cited:
            continue
        text, diagrams = lexicon[cited[1]]
        if entry.title in TITLES_FROM_TEXT:
            same_name = TITLES_FROM_TEXT[entry.title] in text
        else:
            same_name = name_key(entry.title) == name_key(SPELT_OUT.get(cited[1], cited[1]))
        drawn = (way for diagram in diagrams for way in _iter_orientations(_drawn(diagram)))
        if not same_name or _at_origin(glife.load(entry.path)) not in drawn:
            yield entry.title


def agrees(claim: Claim, found: Identification) -> bool:
    same_speed = (found.speed or "").startswith(claim.speed or "")
    return (found.kind, found.period) == (claim.kind, claim.period) and same_speed


def _drawn(diagram: str) -> glife.Pattern:
    return glife.Pattern.from_array([[cell == "O" for cell in row] for row in diagram.split()])


def _iter_orientations(pattern: glife.Pattern) -> Iterator[glife.Pattern]:
    """Yield the pattern in all eight orientations, each with its top-left corner at (0, 0)."""
    for mirrored in (pattern, pattern.flipped("x")):
        for degrees in range(0, 360, 90):
            yield _at_origin(mirrored.rotated(degrees))


def _at_origin(pattern: glife.Pattern) -> glife.Pattern:
    """Return the pattern with its top-left corner at (0, 0)."""
    return pattern.moved(-pattern.bounds.x, -pattern.bounds.y)


def _plain(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def _speed(heading: re.Match[str]) -> str | None:
    if not heading["per"]:
        return None
    return f"{heading['cells']}c/{heading['per']} {heading['way'].removesuffix('ly')}"


def main() -> int:
    parser = argparse.ArgumentParser(description="Check identify against the Life Lexicon.")
    parser.add_argument("--engine", choices=["gpu", "numpy"])
    parser.add_argument("--lexicon", type=Path, default=LEXICON)
    arguments = parser.parse_args()
    stated, agreed, unexplained = Counter[str](), Counter[str](), 0
    for claim in claims(arguments.lexicon):
        found = identify(claim.pattern, generations=5000, engine=arguments.engine)
        stated[claim.kind] += 1
        if agrees(claim, found):
            agreed[claim.kind] += 1
            continue
        unexplained += claim.name not in EXPLAINED
        print(f"{claim.name}: stated {claim.kind}, period {claim.period}. Found: {found}")
        print(f"    {EXPLAINED.get(claim.name, 'NOT EXPLAINED')}")
    if not stated:
        parser.error(f"no Lexicon in {arguments.lexicon}; install golly, or give --lexicon")
    for kind, count in stated.items():
        print(f"{kind}: {agreed[kind]} of {count} agree")
    wrong = [*wrong_names(arguments.lexicon), *iter_wrong_titles(arguments.lexicon)]
    print(f"names that are not the Lexicon's: {', '.join(wrong) or 'none'}")
    return 1 if unexplained or wrong else 0


if __name__ == "__main__":
    sys.exit(main())
