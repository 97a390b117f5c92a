"""The plot's samples, the survey that fills its gaps, and the export of the population."""

import csv
import math
import time

import pytest

import glife
from glife import Pattern
from glife.core import Rule, Topology
from glife.editor import population_survey
from glife.editor.commands import population
from glife.editor.population_history import PlotAxis, PopulationHistory, stride_to_cover
from glife.editor.timeline import Position
from glife.engine import engine_for
from glife.system import run_to_end
from tests.editor.driver import EditorDriver

PLOT_WIDTH = 64


@pytest.fixture(autouse=True)
def jump_in_one_step(monkeypatch):
    """Make a jump skip generations however slow the machine is, and start surveys at once."""
    monkeypatch.setattr("glife.editor.timeline.SLICE_SECONDS", 60)
    monkeypatch.setattr(population_survey, "_DEBOUNCE_SECONDS", 0)
    monkeypatch.setattr(population_survey, "_MAX_REST_SECONDS", 0)


@pytest.fixture
def open_engines():
    """The engines that the `driver` has made and not closed."""
    return []


@pytest.fixture
def driver(tmp_path, open_engines):
    def new_engine(pattern, name):
        engine = engine_for(pattern, None, name)
        open_engines.append(engine)
        engine.close = lambda: open_engines.remove(engine)
        return engine

    with EditorDriver(tmp_path / "home", new_engine=new_engine) as made:
        made.open("r-pentomino")
        yield made


@pytest.fixture
def hashlife_driver(tmp_path):
    with EditorDriver(tmp_path / "home", engine="hashlife") as made:
        yield made


def timeline_of(driver):
    return driver.editor.tab.document.timeline


def show_plot(driver, budget=0.0):
    """Do one frame with the plot on show. With no budget, the survey does one piece of work."""
    axis = driver.editor.tab.population_survey.request_plot(timeline_of(driver), PLOT_WIDTH)
    driver.editor.tick(0, budget)
    return axis


def finish_survey(driver):
    deadline = time.monotonic() + 120
    axis = show_plot(driver)
    while driver.editor.tab.population_survey.is_counting:
        assert time.monotonic() < deadline
        axis = show_plot(driver, 0.01)
    return axis


def start_survey(driver):
    """Show the plot until the survey has taken a few samples."""
    samples = timeline_of(driver).populations.samples
    wanted = len(samples) + 3
    for _ in range(10_000):
        show_plot(driver)
        if len(samples) >= wanted:
            return
    pytest.fail("the survey took no samples")


def true_populations(driver):
    """Return every generation's population on the current branch, stepping one at a time."""
    timeline = timeline_of(driver)
    start = timeline.checkpoints.first.snapshot
    engine = engine_for(start, name="numpy")
    engine.restore(start)
    populations = {}
    for generation in range(start.generation, timeline.furthest_generation + 1):
        for change in timeline.branch[1:]:
            if change.generation == generation:
                engine.flip(change.flips)
                engine.configure(change.rule, change.topology)
        populations[generation] = engine.population
        engine.step(1)
    return populations


def assert_whole_and_true(driver):
    axis = finish_survey(driver)
    populations = timeline_of(driver).populations
    (segment,) = populations.segments(axis)
    assert (segment[0].generation, segment[-1].generation) == (axis.first, axis.last)
    assert dict(populations.samples).items() <= true_populations(driver).items()


def draw_a_line(driver, y):
    driver.drag("line", (-4, y), (4, y))


def export(driver, path):
    driver.do("export-population")
    driver.choose(path)
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["generation", "population"]
    return [(int(generation), int(count)) for generation, count in rows]


# The samples.


def test_the_plot_joins_only_populations_that_were_counted_close_together():
    history = PopulationHistory(0, 5)
    for generation in (1, 2, 900, 901, 903, 904):
        history.add_sample(generation, generation)

    def generations(intervals):
        segments = history.segments(PlotAxis(0, 904, intervals))
        return [[sample.generation for sample in segment] for segment in segments]

    assert generations(9000) == [[0, 1, 2], [900, 901], [903, 904]]
    assert generations(120) == [[0], [900, 904]]


@pytest.mark.parametrize(
    "span", [1, 63, 64, 65, 1000, 2**50, 2**50 + 1, 10**999], ids=lambda span: str(span)[:20]
)
def test_the_missing_generations_complete_the_curve_for_good(span):
    history = PopulationHistory(7, 0)
    for generation in range(8, 7 + min(span // 2, 2040)):  # Enough for more to cause a thinning.
        history.add_sample(generation, 0)
    axis = PlotAxis(7, 7 + span, 1024)
    for generation in history.missing_generations(axis):
        history.add_sample(generation, 0)
    assert history.missing_generations(axis) == []
    assert len(history.segments(axis)) == 1
    assert (axis.generation_at(0), axis.generation_at(1)) == (7, 7 + span)
    assert axis.fraction_at(axis.generation_at(0.5)) == pytest.approx(
        0.5, abs=max(1 / (2 * span), 0.01)
    )


def test_a_stride_is_the_least_power_of_two_that_is_enough():
    assert [stride_to_cover(span, 10) for span in (0, 10, 11, 20, 21)] == [1, 1, 2, 2, 4]


def test_a_switch_of_branch_forgets_the_first_population_if_it_differs(driver):
    timeline = timeline_of(driver)
    root = timeline.last_applied
    draw_a_line(driver, 9)
    run_to_end(timeline.iter_seek(Position(root, 20)))
    assert dict(timeline.populations.samples).get(0) in (None, 5)
    assert_whole_and_true(driver)


# The survey.


def test_a_survey_fills_the_curve_and_then_is_idle(driver, open_engines):
    driver.go_to(120)
    assert len(timeline_of(driver).populations.samples) == 2
    cells = driver.cells
    assert_whole_and_true(driver)
    assert len(timeline_of(driver).populations.samples) == 61
    assert open_engines == [driver.editor.tab.engine]
    assert driver.editor.tab.population_survey.next_tick_in == math.inf
    assert driver.cells == cells
    assert not driver.editor.tab.document.unsaved


def test_a_survey_replays_edits_and_changes_of_rule_and_board(driver):
    driver.go_to(21)
    draw_a_line(driver, 9)
    draw_a_line(driver, -9)
    driver.go_to(50)
    document = driver.editor.tab.document
    with document.undo_step("Change Rule"):
        document.reconfigure(Rule.parse("B36/S23"), Topology("torus", 60, 60))
    driver.go_to(100)
    driver.go_to(30)  # Later edits stay on the branch.
    assert_whole_and_true(driver)


@pytest.mark.parametrize("then", [[], ["undo", "undo"], ["bring-back-edits"]], ids=str)
def test_a_change_of_branch_during_a_survey_leaves_no_stale_sample(driver, then):
    driver.go_to(40)
    draw_a_line(driver, 9)
    driver.go_to(100)
    finish_survey(driver)
    driver.go_to(10)
    draw_a_line(driver, -7)
    driver.go_to(100)
    start_survey(driver)
    driver.do(*then)
    assert_whole_and_true(driver)


@pytest.mark.parametrize("reason", ["run", "drag", "hidden", "another tab", "closed"])
def test_a_survey_gives_way_and_frees_its_engine(driver, open_engines, reason):
    driver.go_to(120)
    start_survey(driver)
    tab = driver.editor.tab
    assert len(open_engines) == 2
    if reason == "run":
        driver.do("run")
        show_plot(driver)
    elif reason == "drag":
        driver.point(30, 30)
        tab.press()
        show_plot(driver)
    elif reason == "hidden":
        driver.editor.tick(0, 0)
    elif reason == "another tab":
        driver.editor.open_tab()
    else:
        driver.editor.close_tab(tab)
    assert open_engines == [each.engine for each in driver.editor.tabs]
    assert tab.population_survey.next_tick_in == math.inf


def test_a_pattern_that_would_not_fit_twice_keeps_its_gaps(driver, open_engines, tmp_path):
    driver.go_to(120)
    driver.editor.tab.engine.snapshot_fits = lambda max_bytes: False
    finish_survey(driver)
    show_plot(driver)
    survey = driver.editor.tab.population_survey
    assert "memory budget" in survey.problem
    assert survey.next_tick_in == math.inf
    assert driver.errors == []
    driver.do("export-population")
    driver.choose(tmp_path / "out.csv")
    assert "memory budget" in driver.errors[-1]
    assert not (tmp_path / "out.csv").exists()
    assert len(open_engines) == 1


def test_a_survey_follows_a_gun_to_generation_2_to_the_50(hashlife_driver):
    hashlife_driver.open("gosper-glider-gun")
    hashlife_driver.go_to(2**50)
    axis = finish_survey(hashlife_driver)
    populations = timeline_of(hashlife_driver).populations
    assert len(populations.segments(axis)) == 1
    with glife.Universe("gosper-glider-gun", engine="numpy") as gun:
        first_period = []
        for _ in range(30):
            first_period.append(gun.population)
            gun.step(1)
    for generation, count in populations.samples:
        assert count == first_period[generation % 30] + 5 * (generation // 30)


# The export.


def test_a_short_run_is_exported_whole_with_its_edits(driver, tmp_path):
    driver.go_to(21)
    draw_a_line(driver, 9)
    driver.go_to(80)
    driver.go_to(30)
    assert export(driver, tmp_path / "out.csv") == list(true_populations(driver).items())
    assert driver.editor.tab.engine.generation == 30
    assert "every generation" in driver.editor.messages.recent[-1].text


def test_a_long_run_is_exported_in_exact_integers(hashlife_driver, tmp_path, monkeypatch):
    monkeypatch.setattr(population, "_MAX_EXPORT_STRIDES", 8)
    hashlife_driver.open(Pattern.parse("3o!"))
    last = 2**70 + 1
    hashlife_driver.go_to(last)
    rows = export(hashlife_driver, tmp_path / "out.csv")
    assert rows == [(generation, 3) for generation in [*range(0, last, 2**68), last]]
    assert "every 2^68 generations" in hashlife_driver.editor.messages.recent[-1].text


def test_a_cancelled_export_leaves_the_old_file(driver, open_engines, tmp_path, monkeypatch):
    monkeypatch.setattr("glife.editor.jobs._FIRST_SLICE_SECONDS", 0)
    path = tmp_path / "out" / "old.csv"
    path.parent.mkdir()
    path.write_text("old")
    driver.go_to(100)
    driver.do("export-population")
    driver.dialog.on_chosen(path)
    assert len(open_engines) == 2
    driver.editor.tab.jobs.cancel()
    assert len(open_engines) == 1
    assert list(path.parent.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_population_past_2_to_the_53_is_exported_exactly(hashlife_driver, tmp_path, monkeypatch):
    monkeypatch.setattr(population, "_MAX_EXPORT_STRIDES", 4)
    hashlife_driver.open("spacefiller")
    hashlife_driver.go_to(2**32)
    rows = export(hashlife_driver, tmp_path / "out.csv")
    assert rows[1][1] > 2**53
    with glife.Universe("spacefiller", engine="hashlife") as universe:
        universe.step(2**30)
        assert rows[1] == (2**30, universe.population)
