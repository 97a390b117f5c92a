"""The dialogs that create a universe, change its rule, and change its board.

The *board*, or topology, is the grid's size and how its edges are joined. Each `Form` draws one
dialog in imgui, and its `set_up` gives the fields their first values.
"""

from collections.abc import Callable
from dataclasses import replace

from imgui_bundle import imgui

from glife.core import Rule, Snapshot, Topology, centred_rect, rule_string
from glife.core.limits import parse_whole_number
from glife.core.rules.aliases import NAMED_RULES
from glife.core.soup import random_seed, soup_footprint
from glife.core.topology import TopologyKind
from glife.editor import Editor
from glife.editor.commands import opening, rules
from glife.editor.dialogs import ChangeBoard, ChangeRule, NewUniverse
from glife.formats import ReadResult
from glife.sources import random_soup
from glife.ui import widgets
from glife.ui.dialogs.base import Form

# The topology for each choice in the Edges list. None is the infinite plane.
_EDGE_CHOICES: dict[str, TopologyKind | None] = {
    "Infinite plane": None,
    "Wrapping (a torus)": "torus",
    "Dead": "plane",  # A bounded plane, with dead cells beyond its edges.
    "Klein bottle": "klein",
    "Cross-surface": "cross",
    "Sphere": "sphere",
}
# The rules that head the Rule dialog's list.
_BEST_KNOWN_RULES = (
    *("Life", "HighLife", "Day & Night", "Seeds", "Brian's Brain", "Star Wars"),
    *("Immigration", "QuadLife", "WireWorld", "LifeHistory", "LifeSuper"),
)
# The rule string for each name in that list.
_RULE_PRESETS = {name: name for name in _BEST_KNOWN_RULES} | NAMED_RULES

_DEFAULT_BOARD_SIDE = 256  # Cells.
# Cells. The least side that the Board dialog proposes for a pattern on the infinite plane.
_MIN_SUGGESTED_BOARD_SIDE = 64
_PRESET_LIST_HEIGHT = 216  # Logical pixels, of the Rule dialog's list of named rules.
_PRESET_NAME_WIDTH = 220  # Logical pixels, of that list's column of names.


class _TopologyForm(Form[NewUniverse | ChangeBoard]):
    """The base of the forms that have fields for a board's edges, width and height."""

    def set_up(self) -> None:
        self._edges_index = 0
        self._width_text = str(_DEFAULT_BOARD_SIDE)
        self._height_text = str(_DEFAULT_BOARD_SIDE)

    @property
    def _topology_kind(self) -> TopologyKind | None:
        """The kind that is chosen in the Edges list, or None for the infinite plane."""
        return list(_EDGE_CHOICES.values())[self._edges_index]

    def _draw_topology_fields(self, *, needs_size: bool = False) -> None:
        """Draw the fields for the edges, the width and the height.

        The width and height are disabled for the infinite plane, unless `needs_size`, as for a
        soup.
        """
        self.draw_label("Edges")
        _, self._edges_index = imgui.combo("##edges", self._edges_index, list(_EDGE_CHOICES))
        has_size = needs_size or self._topology_kind is not None
        if not has_size:
            self.wants_focus = False
        imgui.begin_disabled(not has_size)
        self._width_text = self.text_field("Width", self._width_text)
        self._height_text = self.text_field("Height", self._height_text)
        imgui.end_disabled()

    def _parse_size(self) -> tuple[int, int]:
        width = parse_whole_number(self._width_text, minimum=1)
        height = parse_whole_number(self._height_text, minimum=1)
        return width, height

    def _parse_topology(self) -> Topology:
        kind = self._topology_kind
        return Topology(kind, *self._parse_size()) if kind else Topology()


class NewUniverseForm(_TopologyForm):
    """The form that creates an empty universe or a random soup, with a board and a rule."""

    def set_up(self) -> None:
        super().set_up()
        self._is_soup = False
        self._seed_text = str(random_seed())
        self._rule_text = str(self.editor.tab.engine.rule)
        self._rule_parser = rules.RuleParser(self.editor)

    def draw(self) -> None:
        self.draw_label("Start with")
        for label, is_soup in (("Nothing", False), ("Random soup", True)):
            if imgui.radio_button(label, self._is_soup == is_soup):
                self._is_soup = is_soup
            imgui.same_line()
        imgui.new_line()
        self._draw_topology_fields(needs_size=self._is_soup)
        imgui.begin_disabled(not self._is_soup)
        self.draw_label("Density")
        widgets.density_slider(self.ui)
        self._seed_text = self.text_field("Seed", self._seed_text)
        imgui.end_disabled()
        self._rule_text = self.text_field("Rule", self._rule_text)
        self.draw_submit_and_cancel(
            "Create",
            self.validate(self._prepare_pattern_maker),
            lambda make_pattern: opening.open_from_reader(self.editor, make_pattern),
        )

    def _prepare_pattern_maker(self) -> Callable[[], ReadResult]:
        """Check the fields, and return a function that makes the empty pattern or the soup.

        The fields are checked in every frame. A large soup is slow to make, so the function is
        called only when Create is pressed.
        """
        rule, suffix_topology = self._rule_parser.parse(self._rule_text)
        topology = suffix_topology if suffix_topology.bounded else self._parse_topology()
        if not self._is_soup:
            return lambda: ReadResult(Snapshot(rule=rule, topology=topology))
        width, height = self._parse_size()
        seed = parse_whole_number(self._seed_text, minimum=0)
        engine = self.editor.tab.engine
        density = self.editor.settings.density
        engine.info.check_capacity(soup_footprint(width, height))

        def make_soup() -> ReadResult:
            soup = random_soup(width, height, density, seed, engine.info.budget, rule).pattern
            if not topology.rect.contains(centred_rect(width, height)):
                soup = soup.clipped(topology.rect)
            return ReadResult(replace(soup, rule=rule, topology=topology))

        return make_soup


class BoardForm(_TopologyForm):
    """The form that changes the board's edges and size."""

    def set_up(self) -> None:
        super().set_up()
        topology = self.editor.tab.engine.topology
        box = self.editor.tab.engine.bounds
        if topology.bounded:
            self._edges_index = list(_EDGE_CHOICES.values()).index(topology.kind)
        width, height = (2 * box.width, 2 * box.height) if box else self._parse_size()
        self._width_text = str(topology.width or max(width, _MIN_SUGGESTED_BOARD_SIDE))
        self._height_text = str(topology.height or max(height, _MIN_SUGGESTED_BOARD_SIDE))

    def draw(self) -> None:
        self._draw_topology_fields()
        topology = self.validate(
            self._parse_topology, lambda topology: _describe_board_change(self.editor, topology)
        )
        self.draw_submit_and_cancel("Apply", topology, self._apply)

    def _apply(self, topology: Topology) -> None:
        rule = self.editor.tab.engine.rule
        rules.change_rule_or_board(self.editor, "Change Board", rule, topology)


class RuleForm(Form[ChangeRule]):
    """The form that changes the rule, which is typed or picked from a list of named rules."""

    width = 460  # Logical pixels.

    def set_up(self) -> None:
        self._rule_text = str(self.editor.tab.engine.rule)
        self._rule_parser = rules.RuleParser(self.editor)

    def draw(self) -> None:
        self._rule_text = self.text_field(
            "Rule", self._rule_text, "B3/S23, HighLife, B2-a/S12, 345/2/4, Life:T80,60"
        )
        list_size = 0, self.ui.px(_PRESET_LIST_HEIGHT)
        imgui.begin_child("presets", list_size, imgui.ChildFlags_.borders)
        for name, rule_text in _RULE_PRESETS.items():
            clicked, _ = imgui.selectable(name, self._rule_text == rule_text)
            if clicked:
                self._rule_text = rule_text
            imgui.same_line(self.ui.px(_PRESET_NAME_WIDTH))
            imgui.text_disabled(rule_text)
        imgui.end_child()
        rule_and_topology = self.validate(
            self._parse_rule_and_topology, self._describe_rule_and_board_change
        )
        self.draw_submit_and_cancel("Apply", rule_and_topology, self._apply)

    def _parse_rule_and_topology(self) -> tuple[Rule, Topology]:
        """Parse the field. The board changes only if the text has a suffix such as :T80,60."""
        rule, topology = self._rule_parser.parse(self._rule_text)
        if ":" not in self._rule_text:
            topology = self.editor.tab.engine.topology
        return rule, topology

    def _describe_rule_and_board_change(self, rule_and_topology: tuple[Rule, Topology]) -> str:
        """Return the new rule string, and a sentence on what becomes of the cells."""
        rule, topology = rule_and_topology
        return f"{rule_string(rule, topology)}. {_describe_board_change(self.editor, topology)}"

    def _apply(self, rule_and_topology: tuple[Rule, Topology]) -> None:
        rules.change_rule_or_board(self.editor, "Change Rule", *rule_and_topology)


def _describe_board_change(editor: Editor, topology: Topology) -> str:
    """Return a sentence on what becomes of the cells if the board is changed to `topology`."""
    box = editor.tab.engine.bounds
    board = topology.rect
    if not box or board.contains(box):
        return "Every cell stays where it is."
    if box.width <= board.width and box.height <= board.height:
        return "The cells will be moved to the middle of the board."
    return "Cells that are off this board will be dropped. Undo brings them back."
