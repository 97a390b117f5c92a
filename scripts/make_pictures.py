"""Make the pictures in docs/images/. This needs OpenGL, but no display.

    python scripts/make_pictures.py [NAME ...] [--golly FOLDER] [--output FOLDER]

With no names, it makes them all. The screenshots come from the tests' driver, which operates the
editor by mouse and keys. Everything else comes from `glife.record`. The animation life-in-life
is of a pattern that comes with Golly. The census is the slowest, as it runs a large soup.
"""

import argparse
import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

import glife
from glife.api import snapshot_of
from glife.duel.boards import HEIGHT, WIDTH
from glife.editor.commands import labels, opening, sharing
from glife.gl import Device
from glife.sources import random_soup

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.ui.driver import Driver  # noqa: E402
from tests.ui.widget_rects import watch_widgets  # noqa: E402

GOLLY_PATTERNS = Path("/usr/share/golly/Patterns")  # Where Debian's package puts them.
CATCH_UP_SECONDS = 1.5  # Real time for thumbnails, pointers and the duel's animation to arrive.
CENSUS_TIMEOUT_SECONDS = 3600
PULSAR = "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401"
TILE_SIDE = 200  # Pixels, of each of the four pictures in states.png.
TILE_GAP = 4


class Workspace:
    """What the pictures are made with: a temporary folder, Golly's patterns, and open editors."""

    def __init__(self, golly_patterns: Path, stack: contextlib.ExitStack) -> None:
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._golly_patterns = golly_patterns
        self._stack = stack
        self._device = stack.enter_context(contextlib.closing(Device.open()))
        self._drivers: list[Driver] = []

    def find_golly_pattern(self, relative_path: str) -> Path:
        """Return the path of one of Golly's patterns, or exit if it is not there."""
        path = self._golly_patterns / relative_path
        if not path.exists():
            sys.exit(f"{path} is missing; install Golly, or give its Patterns folder with --golly")
        return path

    def open_editor(self, source: str, size: tuple[int, int]) -> Driver:
        """Open an editor with default settings on a source, such as a pattern's name."""
        home = self.folder / f"editor-{len(self._drivers)}"
        driver = Driver(self._device, home, size, neighbours=self._drivers)
        self._stack.callback(driver.close)
        self._drivers.append(driver)
        opening.open_by_name(driver.editor, source)
        driver.send()
        return driver


def wait_to_catch_up(driver: Driver) -> None:
    """Draw frames until what runs on other threads or on the real clock has caught up."""
    deadline = time.monotonic() + CATCH_UP_SECONDS
    driver.wait_until(lambda: time.monotonic() > deadline)


def save_screenshot(driver: Driver, path: Path) -> None:
    """Save an editor's whole window, without its messages, which can hold paths."""
    wait_to_catch_up(driver)
    driver.editor.messages.recent.clear()
    save_png(Image.fromarray(driver.pixels()), path)


def save_png(image: Image.Image, path: Path) -> None:
    """Save an image with a palette of 256 colours, which makes the file about a third the size."""
    palette = image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    palette.save(path, optimize=True)


def make_editor(workspace: Workspace, path: Path) -> None:
    """Show the editor with a selection, the gallery, the minimap and the timeline."""
    driver = workspace.open_editor("period-22-glider-gun", (1280, 800))
    gun = driver.tab.engine.bounds
    driver.go_to_generation("131")
    driver.keys("G", "Esc", "F4", "F")
    driver.tab.viewport.drag(0, 50)  # Clear of the selection's buttons.
    driver.drag(
        driver.position_of_cell(gun.x - 1, gun.y - 1),
        driver.position_of_cell(gun.right, gun.bottom),
    )
    driver.move(None)
    save_screenshot(driver, path)


def make_studio(workspace: Workspace, path: Path) -> None:
    """Show the Keyframes panel part of the way through a shot of a gun and an eater."""
    driver = workspace.open_editor("gosper-glider-gun", (1280, 800))
    tab = driver.tab
    storyboard = driver.app.ui.storyboard
    eater = glife.load("eater-1").moved(33, 20)
    tab.document.paint(snapshot_of(eater).cells, "or")
    storyboard.open_panel()
    driver.keys("F")
    driver.keys("[")
    labels.add_label(tab, "Gosper's gun", (14, 5))
    labels.add_label(tab, "An eater", (33, 20))
    labels.put_on_side(tab, 1, "right")
    for generation in (0, 90, 180):
        driver.go_to_generation(str(generation))
        storyboard.add_keyframe()
    storyboard.change_keyframe(1, caption="Every 30 generations, a glider is made and eaten")
    storyboard.select(1)
    storyboard.scrub(4.0)
    driver.move(None)
    save_screenshot(driver, path)


def make_census(workspace: Workspace, path: Path) -> None:
    """Show the census panel at one of the pulsars of an 8192 x 8192 soup that has settled."""
    driver = workspace.open_editor("block", (1280, 800))
    opening.open_from_reader(driver.editor, lambda: random_soup(8192, 8192, seed=1))
    driver.send()
    census = driver.tab.census
    driver.keys("F7")
    driver.app.actions.perform("run-until-settled")
    deadline = time.monotonic() + CENSUS_TIMEOUT_SECONDS
    while driver.tab.jobs.current or census.stale or not census.result:
        if time.monotonic() > deadline:
            sys.exit("the soup did not settle in time")
        driver.frame()
    driver.click("kind", "oscillator", PULSAR, "Next")
    driver.move(None)
    save_screenshot(driver, path)


def make_finds(workspace: Workspace, path: Path) -> None:
    """Show the gallery of a search's finds, at the place where its rarest oscillator arises."""
    file = workspace.folder / "d8.json"
    haul = glife.search(50_000, seed="k_a", symmetry="D8_1", output=file)
    rarest = next(found for found in reversed(haul.objects) if found.kind == "oscillator")
    driver = workspace.open_editor(str(file), (1280, 800))
    driver.click(rarest.apgcode)
    driver.move(None)
    save_screenshot(driver, path)


def make_duel(workspace: Workspace, path: Path) -> None:
    """Show the third round of a duel against the computer, with a birth half chosen."""
    driver = workspace.open_editor("block", (1000, 680))
    sharing.start_duel(driver.editor, "medium", seed=3)
    contest = driver.editor.duel.contest
    for _ in range(2):
        driver.click("Pass")
        driver.wait_until(lambda: contest.can_move)
        wait_to_catch_up(driver)

    def click_square(cell: int) -> None:
        x, y, width, height = driver.widgets["board"]
        row, column = divmod(cell, WIDTH)
        driver.click_at((x + (column + 0.5) * width / WIDTH, y + (row + 0.5) * height / HEIGHT))

    game = contest.match.game
    own_cells = np.flatnonzero(game.states == game.side + 1)
    empty_squares = np.flatnonzero(game.states == 0)
    middle_row, middle_column = np.argwhere(game.states == game.side + 1).mean(axis=0)
    distances = np.hypot(empty_squares // WIDTH - middle_row, empty_squares % WIDTH - middle_column)
    click_square(empty_squares[distances.argmin()])
    click_square(own_cells[len(own_cells) // 3])
    driver.move(None)
    save_screenshot(driver, path)


def make_sharing(workspace: Workspace, path: Path) -> None:
    """Show a guest's window, with the host's pointer, the list of people and the chat."""
    size = 900, 560
    host = workspace.open_editor("gosper-glider-gun", size)
    guest = workspace.open_editor("block", size)
    host.go_to_generation("100")
    host.keys("F")
    host.click("Together", "share")  # By default it listens only on the loopback address.
    host.type("Host")
    host.keys("Enter")
    guest.click("Together", "join")
    guest.type(host.editor.participants.invitation)
    guest.keys("Tab")
    guest.type("Guest")
    guest.keys("Enter")
    guest.wait_until(lambda: guest.population == host.population)
    host.keys("/")
    host.type("Can you stop the gliders?")
    host.keys("Enter", "Esc")
    guest.wait_until(lambda: guest.editor.participants.endpoint.chat.lines)
    guest.keys("F")
    bounds = host.tab.engine.bounds
    host.move(host.position_of_cell(bounds.x + 6, bounds.y + 15))
    guest.move(None)
    save_screenshot(guest, path)


def make_states(workspace: Workspace, path: Path) -> None:
    """Show Fireworks, Bloomerang, QuadLife and a WireWorld circuit side by side."""
    fireworks = glife.load("soup:16x16", seed=1, rule="Fireworks")
    bloomerang = glife.load("soup:24x24", seed=1, rule="Bloomerang")
    quadlife = glife.load("soup:50x50", seed=1, rule="QuadLife", edges="wrap")
    circuit = glife.load("wire-fan-out").normalised()
    recordings = [
        (fireworks, {"generations": 36, "cell": 2, "theme": "ember"}),
        (bloomerang, {"generations": 200, "cell": 2, "theme": "orchid"}),
        (quadlife, {"generations": 20, "cell": 4}),
        (circuit, {"generations": 90, "region": (0, 0, 50, 50)}),
    ]
    pitch = TILE_SIDE + TILE_GAP
    image = Image.new("RGB", (len(recordings) * pitch - TILE_GAP, TILE_SIDE), "black")
    for index, (source, options) in enumerate(recordings):
        tile_path = workspace.folder / f"tile-{index}.png"
        glife.record(source, tile_path, frame=(TILE_SIDE, TILE_SIDE), **options)
        with Image.open(tile_path) as tile:
            image.paste(tile.convert("RGB"), (index * pitch, 0))
    save_png(image, path)


def make_life_in_life(workspace: Workspace, path: Path) -> None:
    """Record the README's zoom from one glider out to a galaxy of metapixels."""
    galaxy = workspace.find_golly_pattern("HashLife/metapixel-galaxy.mc.gz")
    glife.record(galaxy, path, script=ROOT / "examples/life-in-life-short.toml", force=True)


def make_bug_gun(_: Workspace, path: Path) -> None:
    """Record one period of the gun in Bosco's rule, with the bugs that it fires to the left."""
    region = -96, -87, 220, 174
    glife.record("bug-gun", path, loop=True, region=region, cell=3, theme="orchid", force=True)


def make_hexagonal_crawler(_: Workspace, path: Path) -> None:
    """Record one period of a hexagonal spaceship, as the grid slides past it."""
    glife.record(
        "hexagonal-crawler",
        path,
        loop=True,
        frame=(400, 260),
        fps=10,
        grid=True,
        theme="orchid",
        force=True,
    )


def make_billiard_balls(_: Workspace, path: Path) -> None:
    """Record one period of the billiard balls, in a theme whose trails show their courses."""
    glife.record("billiard-balls", path, loop=True, cell=7, fps=10, theme="ember", force=True)


# The function that makes each file of docs/images/.
PICTURES: dict[str, Callable[[Workspace, Path], None]] = {
    "editor.png": make_editor,
    "studio.png": make_studio,
    "census.png": make_census,
    "finds.png": make_finds,
    "duel.png": make_duel,
    "sharing.png": make_sharing,
    "states.png": make_states,
    "life-in-life.gif": make_life_in_life,
    "bug-gun.gif": make_bug_gun,
    "hexagonal-crawler.gif": make_hexagonal_crawler,
    "billiard-balls.gif": make_billiard_balls,
}


def main() -> None:
    """Make the pictures that the command line names, or all of them."""
    file_names = {Path(file_name).stem: file_name for file_name in PICTURES}
    parser = argparse.ArgumentParser(description="Make the pictures in docs/images/.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(file_names)}")
    parser.add_argument(
        "--golly", type=Path, default=GOLLY_PATTERNS, help="the folder of Golly's patterns"
    )
    parser.add_argument(
        "--output", type=Path, default=ROOT / "docs/images", help="the folder to write to"
    )
    arguments = parser.parse_args()
    stems = [Path(name).stem for name in arguments.names or file_names]
    for stem in stems:
        if stem not in file_names:
            parser.error(f"there is no picture called {stem}; choose from {', '.join(file_names)}")
    arguments.output.mkdir(parents=True, exist_ok=True)
    watch_widgets()
    with tempfile.TemporaryDirectory() as home:
        # The user's own themes and patterns must not get into a picture.
        os.environ["GLIFE_HOME"] = home
        os.environ.pop("GLIFE_PATTERNS", None)
        for stem in stems:
            path = arguments.output / file_names[stem]
            with contextlib.ExitStack() as stack:
                PICTURES[path.name](Workspace(arguments.golly, stack), path)
            print(f"{path.name}: {path.stat().st_size / 1000:,.0f} kB", flush=True)


if __name__ == "__main__":
    main()
