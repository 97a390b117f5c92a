"""The dialogs for a new universe, the rule, and the board."""

from collections.abc import Callable
from dataclasses import replace

from imgui_bundle import imgui

from glife.core import Rule, Snapshot, Topology, centred, rule_string
from glife.core.limits import parse_whole
from glife.core.rules.multistate import NAMED_GENERATIONS
from glife.core.rules.two_state import NAMED_RULES
from glife.core.soup import fresh_seed, soup_footprint
from glife.core.topology import Kind
from glife.editor import Editor
from glife.editor.commands import opening, rules
from glife.editor.dialogs import ChangeBoard, ChangeRule, NewUniverse
from glife.formats import Reading
from glife.sources import random_soup
from glife.ui.dialogs.base import Form

_EDGES: dict[str, Kind | None] = {
    "Infinite plane": None,
    "Wrapping (a torus)": "torus",
    "Dead": "plane",
    "Klein bottle": "klein",
    "Cross-surface": "cross",
    "Sphere": "sphere",
}
_OTHERS = "Immigration", "QuadLife", "WireWorld", "LifeHistory", "LifeSuper"
_PRESETS = NAMED_RULES | NAMED_GENERATIONS | {name: name for name in _OTHERS}


class _EdgesForm(Form[NewUniverse | ChangeBoard]):
    def set_up(self) -> None:
        self._edges, self._width, self._height = 0, "256", "256"

    @property
    def _kind(self) -> Kind | None:
        return list(_EDGES.values())[self._edges]

    def _board_fields(self, *, sized: bool = False) -> None:
        self.label("Edges")
        _, self._edges = imgui.combo("##edges", self._edges, list(_EDGES))
        imgui.begin_disabled(not (sized or self._kind))
        self.wants_focus &= bool(sized or self._kind)
        self._width = self.field("Width", self._width)
        self._height = self.field("Height", self._height)
        imgui.end_disabled()

    def _sides(self) -> tuple[int, int]:
        return parse_whole(self._width, least=1), parse_whole(self._height, least=1)

    def _topology(self) -> Topology:
        return Topology(self._kind, *self._sides()) if self._kind else Topology()


class NewForm(_EdgesForm):
    def set_up(self) -> None:
        super().set_up()
        self._soup, self._seed = False, str(fresh_seed())
        self._rule, self._reader = str(self.editor.tab.engine.rule), rules.RuleParser(self.editor)

    def draw(self) -> None:
        self.label("Start with")
        for text, is_soup in (("Nothing", False), ("Random soup", True)):
            if imgui.radio_button(text, self._soup == is_soup):
                self._soup = is_soup
            imgui.same_line()
        imgui.new_line()
        self._board_fields(sized=self._soup)
        imgui.begin_disabled(not self._soup)
        self.label("Density")
        self.ui.density_slider()
        self._seed = self.field("Seed", self._seed)
        imgui.end_disabled()
        self._rule = self.field("Rule", self._rule)
        self.confirm(
            "Create",
            self.checked(self._read),
            lambda make: opening.open_from_reader(self.editor, make),
        )

    def _read(self) -> Callable[[], Reading]:
        rule, suffix = self._reader.parse(self._rule)
        topology = suffix if suffix.bounded else self._topology()
        if not self._soup:
            return lambda: Reading(Snapshot(rule=rule, topology=topology))
        (width, height), seed = self._sides(), parse_whole(self._seed, least=0)
        engine, density = self.editor.tab.engine, self.editor.settings.density
        engine.info.check_capacity(soup_footprint(width, height))

        def make() -> Reading:
            soup = random_soup(width, height, density, seed, engine.info.budget, rule).pattern
            if not topology.rect.contains(centred(width, height)):
                soup = soup.clipped(topology.rect)
            return Reading(replace(soup, rule=rule, topology=topology))

        return make


class BoardForm(_EdgesForm):
    def set_up(self) -> None:
        super().set_up()
        topology, box = self.editor.tab.engine.topology, self.editor.tab.engine.bounds
        if topology.bounded:
            self._edges = list(_EDGES.values()).index(topology.kind)
        self._width = str(topology.width or max(2 * box.width if box else 256, 64))
        self._height = str(topology.height or max(2 * box.height if box else 256, 64))

    def draw(self) -> None:
        self._board_fields()
        topology = self.checked(self._topology, lambda board: _fit(self.editor, board))
        rule = self.editor.tab.engine.rule
        self.confirm(
            "Apply",
            topology,
            lambda board: rules.change_rule_or_board(self.editor, "Change Board", rule, board),
        )


class RuleForm(Form[ChangeRule]):
    width = 460

    def set_up(self) -> None:
        self._text, self._reader = str(self.editor.tab.engine.rule), rules.RuleParser(self.editor)

    def draw(self) -> None:
        self._text = self.field(
            "Rule", self._text, "B3/S23, HighLife, B2-a/S12, 345/2/4, Life:T80,60"
        )
        imgui.begin_child("presets", (0, self.ui.px(216)), imgui.ChildFlags_.borders)
        for name, spelling in _PRESETS.items():
            if imgui.selectable(name, self._text == spelling)[0]:
                self._text = spelling
            imgui.same_line(self.ui.px(220))
            imgui.text_disabled(spelling)
        imgui.end_child()
        chosen = self.checked(
            self._read, lambda both: f"{rule_string(*both)}. {_fit(self.editor, both[1])}"
        )
        self.confirm(
            "Apply",
            chosen,
            lambda both: rules.change_rule_or_board(self.editor, "Change Rule", *both),
        )

    def _read(self) -> tuple[Rule, Topology]:
        rule, topology = self._reader.parse(self._text)
        return rule, topology if ":" in self._text else self.editor.tab.engine.topology


def _fit(editor: Editor, topology: Topology) -> str:
    box, board = editor.tab.engine.bounds, topology.rect
    if not box or board.contains(box):
        return "Every cell stays where it is."
    if box.width <= board.width and box.height <= board.height:
        return "The cells will be moved to the middle of the board."
    return "Cells that are off this board will be dropped. Undo brings them back."
