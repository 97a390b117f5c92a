"""The manual is true: its links resolve, its snippets run, and they print what the pages show.

Each command of an `sh` or `console` block is a test, and so is each `python` block. In a `console`
block, the lines under a command are its output, where `...` matches any text. A block in any other
language, such as `text`, is not run.
"""

import ast
import contextlib
import functools
import os
import re
import runpy
import shlex
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

import glife
from glife.cli import main
from glife.cli.app import glife as group
from glife.render import THEMES
from glife.ui.keys import KEYS
from tests.browser.driver import RawPage, running
from tests.support import ROOT
from tests.window.driver import WindowDriver, virtual_screen

PAGES = [ROOT / "README.md", ROOT / "patterns/README.md", *sorted(ROOT.glob("docs/*.md"))]
GLIFE = [sys.executable, "-m", "glife"]
WAIT_SECONDS = 60

# What each example prints.
EXAMPLE_OUTPUTS = {
    "collision_search.py": "pond ",
    "density_plot.py": "Life takes a density of 50% to 2.8%",
    "picture_to_life.py": "120 frames in picture.gif",
    "population_plot.py": "peaks at 319 cells and settles at generation 1103",
    "soup_census.py": "The rarest is the integral sign",
}
FAST_EXAMPLES = {"population_plot.py"}

# A snippet that matches this records, tests every kernel, or runs a large or distant pattern.
SLOW_SNIPPET = re.compile(r"\brecord\b|\bdoctor\b|soup:\d{3}|2\^40")
# An invitation's port and secret differ on every run.
LOOPBACK_INVITATION = re.compile(r"(ws|http)://127\.0\.0\.1:\d+/[0-9a-f]{32}")


@dataclass
class Command:
    """One command line from a page."""

    page: Path
    line: str
    output: str = ""  # What the page shows under it, which may be nothing.

    @property
    def words(self):
        return shlex.split(self.line, comments=True)

    @property
    def subcommand(self):
        """The glife command that the line runs, or None if it runs another program."""
        program, *arguments = self.words
        if program != "glife":
            return None
        if arguments and arguments[0] in group.list_commands(None):
            return arguments[0]
        return "view"

    @property
    def opens_a_window(self):
        if {"--headless", "--browser"} & set(self.words):
            return False
        return self.subcommand in ("view", "duel", "host", "join")

    @property
    def written_files(self):
        """The names of the files that the command is told to write."""
        words = self.words
        if self.subcommand == "convert":
            return [words[3]]
        return [words[index + 1] for index, word in enumerate(words) if word in ("-o", "--stats")]


def page_name(page):
    return str(page.relative_to(ROOT))


def code_blocks(page, *languages):
    """Return the language and the text of each of a page's code blocks in these languages."""
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text())
    return [(language, text) for language, text in blocks if language in languages]


def commands_of(page):
    """Return the commands in a page's `sh` and `console` blocks, in order."""
    commands = []
    for language, text in code_blocks(page, "sh", "console"):
        for line in text.splitlines():
            if language == "sh" or line.startswith("$ "):
                commands.append(Command(page, line.removeprefix("$ ")))
            else:
                commands[-1].output += line + "\n"
    return commands


def command_cases():
    """Return a pytest parameter for each glife command in the manual."""
    cases = []
    for page in PAGES:
        for command in commands_of(page):
            if command.subcommand is None:
                continue
            is_slow = command.opens_a_window or SLOW_SNIPPET.search(shlex.join(command.words))
            marks = [pytest.mark.slow] if is_slow else []
            name = f"{page_name(page)}: {' '.join(command.words)}"
            cases.append(pytest.param(command, marks=marks, id=name))
    return cases


def python_cases():
    """Return a pytest parameter for each Python snippet in the manual."""
    cases = []
    for page in PAGES:
        for number, (_, snippet) in enumerate(code_blocks(page, "python"), 1):
            marks = [pytest.mark.slow] if SLOW_SNIPPET.search(snippet) else []
            cases.append(pytest.param(snippet, marks=marks, id=f"{page_name(page)}: {number}"))
    return cases


def matches(shown, printed):
    """Say whether a command printed what a page shows, in which `...` stands for any text."""
    shown = LOOPBACK_INVITATION.sub("INVITATION", shown.strip())
    printed = LOOPBACK_INVITATION.sub("INVITATION", printed.strip())
    pattern = ".*".join(re.escape(part) for part in shown.split("..."))
    return re.fullmatch(pattern, printed, re.DOTALL) is not None


@contextlib.contextmanager
def background(command, **streams):
    """Run a command until the block ends, on a virtual screen if it opens a window."""
    with contextlib.ExitStack() as stack:
        environment = dict(os.environ)
        if command.opens_a_window:
            environment["DISPLAY"] = stack.enter_context(virtual_screen())
        arguments = [*GLIFE, *command.words[1:]]
        process = stack.enter_context(
            subprocess.Popen(arguments, env=environment, text=True, **streams)
        )
        stack.callback(process.kill)
        yield process


def run_host(command):
    """Start a host, join its board, and return what the host printed as it started."""
    assert not {"--listen", "--address"} & set(command.words), "tests listen only on loopback"
    with background(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as host:
        invitation = host.stdout.readline()
        assert LOOPBACK_INVITATION.fullmatch(invitation.strip()), host.stderr.read()
        instructions = host.stderr.readline()
        if "--duel" not in command.words:
            with glife.join(invitation.strip()) as guest:
                guest.step(1)
                assert guest.generation == 1
        if not command.opens_a_window:
            host.send_signal(signal.SIGINT)
            host.wait(WAIT_SECONDS)
    return invitation + instructions


def run_page_server(command):
    """Serve an editor, wait for its first frame, and return the address that it printed."""
    with (
        running(*command.words[1:]) as (_, link),
        contextlib.closing(RawPage(link)) as page,
    ):
        page.start()
    return link


def run_guest(command):
    """Answer a guest's prompt at a terminal, wait until it joins, and return the screen's text."""
    name = command.words[command.words.index("--name") + 1]
    keyboard_descriptor, terminal_descriptor = os.openpty()
    with (
        os.fdopen(keyboard_descriptor, "r+b", buffering=0) as keyboard,
        os.fdopen(terminal_descriptor, "r+b", buffering=0) as terminal,
        glife.host("glider") as host,
        background(command, stdin=terminal, stderr=terminal) as guest,
    ):
        prompt = keyboard.read(1024).decode()
        keyboard.write(f"{host.invitation}\n".encode())
        deadline = time.monotonic() + WAIT_SECONDS
        while name not in host.people:
            assert guest.poll() is None, "the guest has exited"
            assert time.monotonic() < deadline, "the guest never joined"
            time.sleep(0.05)
        return prompt + host.invitation


def run_editor(command):
    """Open the editor's window, and check that it shows a pattern or a duel."""
    with virtual_screen() as display, WindowDriver(display, Path.cwd(), *command.words[1:]) as desk:
        if command.subcommand == "duel":
            window_name = ["xdotool", "getwindowname", str(desk["window"])]
            title = subprocess.check_output(window_name, env=desk.environment, text=True)
            assert "duel" in title.lower()
        else:
            assert desk["population"] > 0


def run_command(command, capsys):
    """Run a glife command in the working folder, check that it works, and return its output."""
    if command.subcommand == "host":
        return run_host(command)
    if command.subcommand == "join":
        return run_guest(command)
    if "--browser" in command.words:
        return run_page_server(command)
    if command.opens_a_window:
        run_editor(command)
        return ""
    if {"<", ">", "|"} & set(command.words):
        script = f'glife() {{ {shlex.join(GLIFE)} "$@"; }}; {command.line}'
        return subprocess.check_output(["bash", "-o", "pipefail", "-c", script], text=True)
    with pytest.raises(SystemExit) as stop:
        main(command.words[1:])
    printed = capsys.readouterr()
    assert stop.value.code == 0, printed.err
    return printed.out


def make_input_files(command, capsys):
    """Make the files that a command reads, as a reader who followed its page would have them."""
    Path("examples").symlink_to(ROOT / "examples")
    for _, text in code_blocks(command.page, "toml"):
        if "[[keyframe]]" in text:
            Path("shot.toml").write_text(text)
    inputs = set(command.words) - set(command.written_files)
    commands = commands_of(command.page)
    for earlier in commands[: commands.index(command)]:
        if inputs & set(earlier.written_files):
            run_command(earlier, capsys)


@pytest.mark.parametrize("command", command_cases())
def test_a_command_does_what_its_page_shows(scratch, capsys, command):
    make_input_files(command, capsys)
    printed = run_command(command, capsys)
    if command.output:
        assert matches(command.output, printed), f"shown:\n{command.output}printed:\n{printed}"
    for name in command.written_files:
        assert (scratch / name).stat().st_size > 0


def test_output_matches_only_what_a_page_shows():
    assert matches("633 cells. It took ...\n", "633 cells. It took 0.2 s.\n")
    assert not matches("633 cells. It took ...\n", "634 cells. It took 0.2 s.\n")
    assert not matches("633 cells\n", "633 cells\nand more\n")


@pytest.mark.parametrize("snippet", python_cases())
def test_a_python_snippet_runs(scratch, snippet):
    exec(snippet, {})


def test_the_theme_in_the_manual_is_used_for_a_picture(scratch):
    blocks = code_blocks(ROOT / "docs/recording.md", "toml")
    (theme,) = (text for _, text in blocks if "background" in text)
    Path("theme.toml").write_text(theme)
    glife.record("glider", "glider.png", generations=0, theme="theme.toml")
    assert glife.load("glider.png").population > 0


@pytest.mark.slow
def test_the_run_script_records_a_demo_when_there_is_no_display(scratch):
    # The copy uses this Python environment, in place of installing packages and making its own.
    scripts = scratch / "scripts"
    scripts.mkdir()
    shutil.copy(ROOT / "scripts/run", scripts)
    (scripts / "environment.sh").write_text(
        f"source {shlex.quote(str(ROOT / 'scripts/environment.sh'))}\n"
        f"root={shlex.quote(str(scratch))}\n"
        f"venv={shlex.quote(sys.prefix)}\n"
        "install_missing() { :; }\n"
        "make_environment() { :; }\n"
    )
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    subprocess.run([scripts / "run"], env=environment, check=True)
    assert (scratch / "glife-demo.gif").read_bytes().startswith(b"GIF89a")
    version = subprocess.check_output([scripts / "run", "--version"], text=True)
    assert glife.__version__ in version


def example_cases():
    """Return a pytest parameter for each Python example."""
    names = sorted(path.name for path in ROOT.glob("examples/*.py"))
    return [
        pytest.param(name, marks=[] if name in FAST_EXAMPLES else [pytest.mark.slow])
        for name in names
    ]


@pytest.mark.parametrize("example", example_cases())
def test_an_example_runs(scratch, capsys, monkeypatch, example):
    monkeypatch.setattr(sys, "argv", [example])
    runpy.run_path(ROOT / "examples" / example, run_name="__main__")
    assert EXAMPLE_OUTPUTS[example] in capsys.readouterr().out


def anchors_of(page):
    """Return the anchors that GitHub makes for a page's headings."""
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    headings = re.findall(r"(?m)^#+ (.*)", prose.lower())
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=page_name)
def test_a_pages_links_resolve(page):
    for link in re.findall(r"\]\((.*?)\)", page.read_text()):
        target, _, anchor = link.partition("#")
        linked = page.parent / target if target else page
        assert linked.exists(), link
        if anchor:
            assert anchor in anchors_of(linked), link


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_the_files_that_a_page_names_exist(page):
    text = page.read_text()
    for path in re.findall(r"`(?:python )?((?:scripts|benchmarks|tests|shaders)/[\w./-]+)", text):
        assert (ROOT / path).exists(), path
    for path in re.findall(r"`(?:glife/)?(\w+/[\w/]+\.py)`", text):
        assert (ROOT / path).exists() or (ROOT / "glife" / path).exists(), path
    for command in commands_of(page):
        if command.subcommand is None and command.words[0] != "ssh":
            assert os.access(ROOT / command.words[0], os.X_OK), command.line


def test_the_index_links_to_every_page():
    index = (ROOT / "docs/README.md").read_text()
    names = {page.name for page in ROOT.glob("docs/*.md")} - {"README.md"}
    assert {name for name in names if f"]({name})" not in index} == set()


@functools.cache
def source_strings():
    """Return glife's string literals, without docstrings, and with {} for an f-string's fields."""
    strings = []
    for path in ROOT.glob("glife/**/*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.JoinedStr):
                parts = (p.value if isinstance(p, ast.Constant) else "{}" for p in node.values)
                strings.append("".join(parts))
            elif isinstance(node, ast.Constant) and node not in docstrings:
                strings.append(str(node.value))
    return strings


def test_every_message_that_troubleshooting_quotes_is_in_the_source():
    page = (ROOT / "docs/troubleshooting.md").read_text()
    section = page.partition("## Messages")[2].partition("\n## ")[0]
    quotes = re.findall(r"(?m)^\| `(.+?)` \|", section)
    assert len(quotes) == section.count("\n| ") - 2, (
        "each row under the heading starts with a quote"
    )
    missing = []
    for quote in quotes:
        pattern = re.compile(".*".join(re.escape(part) for part in quote.split("...")))
        if not any(pattern.search(string) for string in source_strings()):
            missing.append(quote)
    assert missing == []


def test_the_manual_has_each_of_glifes_own_environment_variables():
    page = (ROOT / "docs/environment.md").read_text()
    in_source = set(re.findall(r"\bGLIFE_[A-Z_]+", " ".join(source_strings())))
    assert set(re.findall(r"(?m)^\| `(GLIFE_\w+)`", page)) == in_source


def test_the_manual_has_every_theme():
    page = (ROOT / "docs/recording.md").read_text()
    assert [name for name in THEMES if f"`{name}`" not in page] == []


def test_the_manual_has_every_key():
    table = (ROOT / "docs/editor.md").read_text().partition("## Keys")[2]
    signs = re.findall(r"`(\S)`", table)  # A comma is a key, as well as the separator.
    listed = {*re.split(r"[\s,`|]+", table), *signs, "Left", "Right", "Up", "Down"}
    assert {keys[0] for section in KEYS.values() for keys in section.values()} <= listed
