"""Text as people save and paste it reads like the clean file, and other text is refused."""

import ast
import gzip
import os
import re

import pytest

from glife import InputError
from tests.formats.samples import FIXTURES, GLIDER, fixture, read
from tests.support import ROOT

CLEAN = [
    *("glider.rle", "placed.rle", "no-header.rle", "glider.cells", "blocks.lif", "cells.lif"),
    *("glider.mc", "glider.mcl", "glider.apg", "stars.txt", "digits.txt"),
]


def each_line(form):
    return lambda text: "".join(form.format(line) for line in text.splitlines())


SAVED = {
    "crlf": each_line("{}\r\n"),
    "cr": each_line("{}\r"),
    "cr cr lf": each_line("{}\r\r\n"),
    "no last line end": str.rstrip,
    "empty lines round it": "\n\n{}\n\n".format,
    "dos end mark": "{}\x1a".format,
    "utf-8 mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
    "utf-16 big-endian, unmarked": lambda text: text.encode("utf-16-be"),
    "padded with nul": "{}\0\0\0".format,
    "utf-32": lambda text: text.encode("utf-32"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "indented": each_line("    {}\n"),
    "tabbed": each_line("\t{}\n"),
    "trailing blanks": each_line("{}  \n"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "full-width digits": lambda text: re.sub(
        r"(?m)^[^#!\n].*", lambda line: line[0].replace("1", "\uff11"), text
    ),
    "zero-width spaces": each_line("\u200b{}\n"),
    "capitals": str.upper,
    "small letters": str.lower,
    "terminal colours": each_line("\x1b[32m{}\x1b[0m\n"),
    "mail": lambda text: "On Monday you wrote:\n" + each_line("> {}\n")(text),
    "fence": "Look at this:\n```text\n{}```\nNeat!".format,
    "bulletin board": "[quote]It's here: [code]{}[/code][/quote]".format,
    "forum page": "Code: Select all\n\n{}".format,
    "html": '<div><pre class="life"><code>{}</code></pre></div>'.format,
    "html breaks": each_line("{}<br />"),
    "json": lambda text: '"' + text.replace("\n", "\\n") + '"',
}


@pytest.mark.parametrize("name", sorted(path.name for path in FIXTURES.glob("[!.]*")))
def test_every_fixture_is_a_glider(name):
    assert read(fixture(name), rule="Life").normalised() == GLIDER


@pytest.mark.parametrize("way", SAVED)
def test_a_saved_file_reads_like_the_clean_one(way):
    for name in CLEAN:
        clean, saved = read(fixture(name)), read(SAVED[way](fixture(name).decode()))
        assert saved == clean, name
        assert saved.extent == clean.extent, name
        assert (saved.topology, saved.generation) == (clean.topology, clean.generation), name


@pytest.mark.parametrize(
    "name", ["glider.rle", "placed.rle", "blocks.lif", "cells.lif", "glider.mcl", "stars.txt"]
)
def test_lost_line_breaks_are_put_back(name):
    text = fixture(name).decode()
    assert read(text.replace("\n", " ")) == read(text)


@pytest.mark.parametrize("joint", [" ", ""])
@pytest.mark.parametrize("name", [name for name in CLEAN if not name.endswith(".txt")])
def test_lost_line_breaks_never_give_other_cells(name, joint):
    text = fixture(name).decode()
    try:
        joined = read(text.replace("\n", joint))
    except InputError:
        return
    assert joined == read(text)


def test_comments_keep_their_characters():
    assert read(fixture("latin-1.rle")).name == "Planeur d'été"
    comment = "“Quoted”\xa0… [code]o![/code] ```3o!``` <pre>&amp; x = 1, y = 1 o!"
    pattern = read(f"#C {comment}\nx = 3, y = 3\nbo$2bo$3o!")
    assert (pattern, pattern.comments) == (GLIDER, (comment,))


def test_a_boards_title_keeps_its_characters():
    title = "Größe 5², ½ full™"
    assert read(f"{title}\n0\xa01\xa00\n0 0 1\n1 1 1\n").comments == (title,)


@pytest.mark.parametrize(
    "data", ["bo$2bo$3o!".encode("utf-32-le"), b"bo$2bo\0\0$3o!", bytes(range(256))]
)
def test_a_file_with_nul_bytes_is_refused_with_the_cure(data):
    with pytest.raises(InputError, match=r"line 1: .*neither text nor.*save it as UTF-8"):
        read(data)


def test_a_second_pattern_gets_a_notice(caplog):
    assert read("x = 3, y = 3\nbo$2bo$3o!\n\nx = 3, y = 1\n3o!") == GLIDER
    assert read("```\nbo$2bo$3o!\n```\n```\n2o$2o!\n```") == GLIDER
    assert "line 4: there is another pattern" in caplog.text
    assert "line 4: there is another block" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        *("", " \n", "Hello, world!", "Dear Bob,\nthe box is too big.\n", "boo! said Bob"),
        *("# A title\n\nSome notes.\n", "Title\n-----\n", "* eggs\n* milk\n", "!important"),
        *("2024", "3.14", "$100!", "1,000", "10.0.0.1", "1 2\n3 4\n", "10 20", "a,b\n0,1\n1,0"),
        *("x = 3, y = 4", "x = 5\nprint(x)\n", "if x = 3, y = 4 then stop!", '{"alive": 1}'),
        *("#include <stdio.h>\nint main() {}\n", "#!/bin/sh\necho $1\n", "xoxo", "<html></html>"),
        *("https://example.org/glider.rle", "```\nimport this\n```", b"\xff\xd8\xff\xe0\0\x10JFIF"),
    ],
)
def test_other_text_is_refused(text):
    with pytest.raises(InputError, match="the file"):
        read(text)


def test_a_group_that_repeats_possessively_is_atomic():
    """Before Python 3.11.5, as on Debian 12, any other kind keeps half of a failed repeat."""
    groups = []
    for path in (ROOT / "glife").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
                text, opened = re.sub(r"\\.|\[.*?\]", "c", os.fsdecode(node.value)), []
                for token in re.findall(r"\(\?>|\(|\)(?:(?:[*+?]|\{[0-9,]*\})\+)?", text):
                    if token[0] == "(":
                        opened.append(token)
                    elif opened and (start := opened.pop()) and token != ")":
                        groups.append(f"{start} in {path.name}")
    assert groups
    assert [group for group in groups if not group.startswith("(?>")] == []
