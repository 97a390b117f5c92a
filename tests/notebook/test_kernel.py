"""Widgets in a real kernel, with no page."""

import nbconvert
import nbformat
import pytest
from nbclient import NotebookClient

from glife.editor.recovery import read_recovery
from tests.browser.jupyter import TIMEOUT_SECONDS, jupyter_environment
from tests.support import ROOT

pytestmark = pytest.mark.slow

WIDGET_TYPE = "application/vnd.jupyter.widget-view+json"


def execute(notebook, folder, **options):
    client = NotebookClient(
        notebook, timeout=TIMEOUT_SECONDS, resources={"metadata": {"path": folder}}, **options
    )
    return client.execute(env=jupyter_environment(folder))


def notebook_of(*sources):
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in sources])


def test_the_example_runs_and_stores_no_outputs(tmp_path):
    notebook = nbformat.read(ROOT / "examples/widget.ipynb", as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    execute(notebook, tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert any(WIDGET_TYPE in output.get("data", {}) for output in outputs)


def test_an_exported_notebook_has_a_picture_and_no_frames(tmp_path):
    notebook = notebook_of(
        "import glife, time\nw = glife.widget('acorn', engine='numpy')\nw",
        "for _ in range(100):\n    w.universe.step()\n    time.sleep(0.02)",
    )
    execute(notebook, tmp_path)
    assert len(nbformat.writes(notebook)) < 100_000
    del notebook.metadata["widgets"]  # JupyterLab stores no state by default.
    html, _ = nbconvert.HTMLExporter().from_notebook_node(notebook)
    assert "<img" in html
    assert notebook.cells[0].outputs[0].data["image/png"].strip() in html


def test_a_cell_shows_its_own_notices_while_a_widget_is_open(tmp_path):
    notebook = notebook_of(
        "import glife\nw = glife.widget('soup:8x8', engine='numpy')", "_ = glife.soup(8, 8)"
    )
    execute(notebook, tmp_path)
    for cell in notebook.cells:
        (output,) = cell.outputs
        assert "seed" in output.text


def test_a_kernel_that_shuts_down_keeps_the_last_painting(tmp_path, capfd):
    notebook = notebook_of(
        "import glife\n"
        "from tests.notebook.driver import User\n"
        "w = glife.widget('block', engine='numpy', run=True)\n"
        "for x in (10, 20, 30):\n"
        "    User(w).paint(glife.load('block').moved(x, 0))"
    )
    execute(notebook, tmp_path)
    (file,) = (tmp_path / "glife_home/recovery").glob("*.npz")
    assert len(read_recovery(file).edits) == 3
    assert "Traceback" not in capfd.readouterr().err
