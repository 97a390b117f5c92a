"""The dialogs that create a universe, change its rule, and change its board.

The *board*, or topology, is the grid's size and how its edges are joined. Each `Form` draws one
dialog in imgui, and its `set_up` gives the fields their first values.
"""

from collections.abc import Callable
from dataclasses import replace

from imgui_bundle import imgui

from glife.core import Rule, Snapshot, Topology, centred_rect, family_of
from glife.core.limits import parse_whole_number
from glife.core.rule import parse_user_board_suffix, shorten_rule
from glife.core.rules.aliases import NAMED_RULES, NAMED_RULES_BY_FAMILY
from glife.core.soup import random_seed, soup_footprint
from glife.core.topology import TopologyKind
from glife.editor import Editor
from glife.editor.commands import opening, rules
from glife.editor.dialogs import ChangeBoard, ChangeRule, NewUniverse
from glife.formats import ReadResult
from glife.sources import random_soup
from glife.system import InputError
from glife.ui import widgets
from glife.ui.context import clamp
from glife.ui.dialogs.base import LIST_ROW_FLAGS, Form

# The topology for each choice in the Edges list. None is the infinite plane.
_EDGE_CHOICES: dict[str, TopologyKind | None] = {
    "Infinite plane": None,
    "Wrapping (a torus)": "torus",
    "Dead": "plane",  # A bounded plane, with dead cells beyond its edges.
    "Klein bottle": "klein",
    "Cross-surface": "cross",
    "Sphere": "sphere",
}
_BEST_KNOWN_RULES = (
    *("Life", "HighLife", "Day & Night", "Seeds", "Brian's Brain", "Star Wars", "Bosco's Rule"),
    *("Critters", "Rule 110", "QuadLife", "WireWorld", "LifeHistory"),
)
# The Rule dialog's groups of rules, by title. Each has its rules' notations, by name.
_RULE_GROUPS = {
    "Best known": {name: NAMED_RULES[name] for name in _BEST_KNOWN_RULES},
    **NAMED_RULES_BY_FAMILY,
}

_DEFAULT_BOARD_SIDE = 256  # Cells.
# Cells. The least side that the Board dialog proposes for a pattern on the infinite plane.
_MIN_SUGGESTED_BOARD_SIDE = 64

# The sizes of the Rule dialog's lists, in logical pixels.
_GROUP_LIST_WIDTH = 160
_RULE_NAME_WIDTH = 190  # Of the column of names.
_MIN_LIST_HEIGHT = 110
_MAX_LIST_HEIGHT = 340  # Enough for every group.
_HEIGHT_WITHOUT_LISTS = 250  # What to leave in the window for the rest of the dialog.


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
        with widgets.text_row_spacing(self.ui):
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

    def _parse_topology(self, rule: Rule) -> Topology:
        """Return the board in the fields, or raise an InputError if `rule` cannot run on it."""
        kind = self._topology_kind
        topology = Topology(kind, *self._parse_size()) if kind else Topology()
        family_of(rule).require_board(topology)
        return topology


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
        topology = suffix_topology if suffix_topology.bounded else self._parse_topology(rule)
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
        reach = family_of(self.editor.tab.engine.rule).reach
        shortest = max(_MIN_SUGGESTED_BOARD_SIDE, 2 * reach)
        self._width_text = str(topology.width or max(width, shortest))
        self._height_text = str(topology.height or max(height, shortest))

    def draw(self) -> None:
        self._draw_topology_fields()
        rule = self.editor.tab.engine.rule
        topology = self.validate(
            lambda: self._parse_topology(rule),
            lambda topology: _describe_board_change(self.editor, rule, topology),
        )
        self.draw_submit_and_cancel("Apply", topology, self._apply)

    def _apply(self, topology: Topology) -> None:
        rule = self.editor.tab.engine.rule
        rules.change_rule_or_board(self.editor.tab, "Change Board", rule, topology)


class RuleForm(Form[ChangeRule]):
    """The form that changes the rule, which is typed or picked from lists of well-known rules."""

    width = 720  # Logical pixels.

    def set_up(self) -> None:
        self._rule_text = str(self.editor.tab.engine.rule)
        self._rule_parser = rules.RuleParser(self.editor)
        titles = [
            title for title, group in _RULE_GROUPS.items() if self._rule_text in group.values()
        ]
        self._group_title = (titles or list(_RULE_GROUPS))[0]

    def draw(self) -> None:
        self._rule_text = self.text_field(
            "Rule", self._rule_text, "B3/S23, HighLife, 345/2/4, R2,C2,S6-9,B7-8, Life:T80,60"
        )
        available_height = imgui.get_io().display_size.y - self.ui.px(_HEIGHT_WITHOUT_LISTS)
        height = clamp(available_height, self.ui.px(_MIN_LIST_HEIGHT), self.ui.px(_MAX_LIST_HEIGHT))
        if self.ui.is_narrow:
            self._draw_group_combo()
            self._draw_rules(height - imgui.get_frame_height_with_spacing())
        else:
            self._draw_groups(height)
            imgui.same_line()
            self._draw_rules(height)
        rule_and_topology = self.validate(
            self._parse_rule_and_topology, self._describe_rule_and_board_change
        )
        self.draw_submit_and_cancel("Apply", rule_and_topology, self._apply)

    def _draw_groups(self, height: float) -> None:
        """Draw the list of groups, in which a click chooses the group whose rules are listed."""
        size = self.ui.px(_GROUP_LIST_WIDTH), height
        imgui.begin_child("groups", size, imgui.ChildFlags_.borders)
        with widgets.text_row_spacing(self.ui):
            for title in _RULE_GROUPS:
                clicked, _ = imgui.selectable(title, title == self._group_title, LIST_ROW_FLAGS)
                if clicked:
                    self._group_title = title
        imgui.end_child()

    def _draw_group_combo(self) -> None:
        """Draw the groups as a drop-down list, where two lists have no room side by side."""
        titles = list(_RULE_GROUPS)
        imgui.set_next_item_width(-imgui.FLT_MIN)
        with widgets.text_row_spacing(self.ui):
            _, index = imgui.combo("##group", titles.index(self._group_title), titles)
        self._group_title = titles[index]

    def _draw_rules(self, height: float) -> None:
        """Draw the chosen group's rules, in which a click puts a rule into the field."""
        # With the title as its id, each group keeps a scroll position of its own.
        imgui.begin_child(self._group_title, (0, height), imgui.ChildFlags_.borders)
        with widgets.text_row_spacing(self.ui):
            for name, notation in _RULE_GROUPS[self._group_title].items():
                self._draw_rule(name, notation)
        imgui.end_child()

    def _draw_rule(self, name: str, notation: str) -> None:
        """Draw a rule's row: its name, and its notation unless the frame is narrow."""
        is_selected = self._rule_text == notation
        clicked, _ = imgui.selectable(name, is_selected, LIST_ROW_FLAGS)
        if clicked:
            self._rule_text = notation
        if is_selected and imgui.is_window_appearing():
            imgui.set_scroll_here_y()
        if notation != name and not self.ui.is_narrow:
            imgui.same_line(self.ui.px(_RULE_NAME_WIDTH))
            imgui.text_disabled(notation)

    def _parse_rule_and_topology(self) -> tuple[Rule, Topology]:
        """Parse the field. The board changes only if the text has a suffix such as :T80,60."""
        rule, topology = self._rule_parser.parse(self._rule_text)
        if ":" in self._rule_text:
            return rule, topology
        topology = self.editor.tab.engine.topology
        try:
            family_of(rule).require_board(topology)
        except InputError as error:
            advice = "End the rule with a board such as :T80,60, or with : for the infinite plane."
            raise InputError(f"{error}. {advice}") from None
        return rule, topology

    def _describe_rule_and_board_change(self, rule_and_topology: tuple[Rule, Topology]) -> str:
        """Return the new rule string, and what becomes of the board and the cells."""
        rule, topology = rule_and_topology
        sentences = [f"{shorten_rule(rule, topology)}."]
        if ":" in self._rule_text and parse_user_board_suffix(self._rule_text) != topology:
            sentences.append("Each side of the board has been made at least twice the range.")
        sentences.append(_describe_board_change(self.editor, rule, topology))
        return " ".join(sentences)

    def _apply(self, rule_and_topology: tuple[Rule, Topology]) -> None:
        rules.change_rule_or_board(self.editor.tab, "Change Rule", *rule_and_topology)


def _describe_board_change(editor: Editor, rule: Rule, topology: Topology) -> str:
    """Return a sentence on what becomes of the cells on the board `topology`, under `rule`."""
    box = editor.tab.engine.bounds
    board = topology.rect
    if not box or board.contains(box):
        if box and editor.tab.document.must_move_to_stay_aligned(rule, topology):
            return "The cells will be moved by one, so that they evolve as before."
        return "Applying this moves no cell."
    if box.width <= board.width and box.height <= board.height:
        return "The cells will be moved to the middle of the board."
    return "Cells that are off this board will be dropped. Undo brings them back."
