"""The examples run, and so do the commands and snippets in the README and docs/."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from glife.cli.app import glife as group
from glife.render import THEMES
from glife.ui.keys import KEYS
from tests.support import ROOT
from tests.window.desk import Desk, virtual_screen

PAGES = [ROOT / "README.md", ROOT / "patterns/README.md", *sorted(ROOT.glob("docs/*.md"))]
OUTPUTS = {
    "collision_search.py": "pond ",
    "picture_to_life.py": "120 frames in picture.gif",
    "population_plot.py": "peaks at 319 cells and settles at generation 1103",
    "soup_census.py": "The rarest is the integral sign",
}


def run_command(line, folder):
    program, *words = shlex.split(line, comments=True)
    if program != "glife":
        assert os.access(ROOT / program, os.X_OK)
    elif words and words[0] in set(group.list_commands(None)) - {"view"}:
        script = f'glife() {{ {shlex.quote(sys.executable)} -m glife "$@"; }}; {line}'
        subprocess.run(["bash", "-c", script], check=True)
    else:
        with virtual_screen() as display, Desk(display, folder, *words) as desk:
            assert desk["population"] > 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_lead_somewhere_and_its_snippets_run(scratch, page):
    text = page.read_text()
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((.*?)\)", text)):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text().lower().replace("`", ""))
            assert anchor in [heading.replace(" ", "-") for heading in headings]
    for path in re.findall(r"`(?:python )?((?:scripts|benchmarks|tests|shaders)/[\w./-]+)", text):
        assert (ROOT / path).exists()
    for path in re.findall(r"`(?:glife/)?(\w+/[\w/]+\.py)`", text):
        assert (ROOT / path).exists() or (ROOT / "glife" / path).exists()

    (scratch / "examples").symlink_to(ROOT / "examples")
    for language, snippet in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text):
        if language == "python":
            exec(snippet, {})
        elif language == "toml":
            Path("shot.toml").write_text(snippet)
        elif language == "sh":
            for line in snippet.splitlines():
                run_command(line, scratch)


@pytest.mark.parametrize("example", sorted(path.name for path in ROOT.glob("examples/*.py")))
def test_an_example_runs(scratch, capsys, monkeypatch, example):
    monkeypatch.setattr(sys, "argv", [example])
    runpy.run_path(ROOT / "examples" / example, run_name="__main__")
    assert OUTPUTS[example] in capsys.readouterr().out


def test_the_manual_has_every_theme_and_key():
    assert all(f"`{name}`" in (ROOT / "docs/recording.md").read_text() for name in THEMES)
    table = (ROOT / "docs/editor.md").read_text().partition("## Keys")[2]
    signs = re.findall(r"`(\S)`", table)  # a comma is a key, as well as what parts them
    listed = {*re.split(r"[\s,`|]+", table), *signs, "Left", "Right", "Up", "Down"}
    assert {keys[0] for section in KEYS.values() for keys in section.values()} <= listed
