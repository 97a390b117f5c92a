"""The names of Life's objects, by apgcode. patterns/names.toml holds them."""

import tomllib
from functools import cache

from glife.sources.gallery import name_key
from glife.system import data_folder


def lexicon_name(apgcode: str) -> str | None:
    return _tables()["lexicon"].get(apgcode)


def composed_name(apgcode: str) -> str | None:
    """For a common object that the Lexicon has no entry for: one made from those of its parts."""
    return _tables()["composed"].get(apgcode)


def apgcode_named(name: str) -> str | None:
    """In any case, and with any spaces, - or _."""
    return _codes().get(name_key(name))


@cache
def _tables() -> dict[str, dict[str, str]]:
    return tomllib.loads((data_folder("patterns") / "names.toml").read_text("utf-8"))


@cache
def _codes() -> dict[str, str]:
    return {name_key(name): code for table in _tables().values() for code, name in table.items()}
