"""A real JupyterLab on loopback, and a driver that operates one of its notebooks."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
from playwright.sync_api import expect

from tests.support import ROOT

TIMEOUT_SECONDS = 120
TIMEOUT_MS = 1000 * TIMEOUT_SECONDS

_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
}


def jupyter_environment(folder):
    """Return an environment in which Jupyter and glife keep all their files in `folder`."""
    names = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    environment = {name: str(folder / name.lower()) for name in (*names, "GLIFE_HOME")}
    return {**os.environ, **environment, "PYTHONPATH": str(ROOT)}


def wait_until(condition):
    """Return the first true result of `condition`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@contextlib.contextmanager
def jupyterlab(folder):
    """Serve `folder` during the block, and yield the server's address and its token."""
    environment = jupyter_environment(folder)
    for name, settings in _SETTINGS.items():
        file = folder / "settings" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(settings))
    token = secrets.token_hex(16)
    options = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": 0,
        "ServerApp.open_browser": False,
        "ServerApp.allow_root": True,
        "ServerApp.root_dir": folder,
        "LabApp.user_settings_dir": folder / "settings",
        "LabApp.expose_app_in_browser": True,
        "LabApp.extension_manager": "readonly",  # The usual one asks PyPI for a list.
        "LabApp.news_url": None,
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    }
    command = [sys.executable, "-m", "jupyterlab", *(f"--{k}={v}" for k, v in options.items())]
    with (
        (folder / "jupyter.log").open("w") as log,
        subprocess.Popen(
            command, env=environment | {"JUPYTER_TOKEN": token}, stdout=log, stderr=log
        ) as server,
    ):
        try:
            record = folder / "jupyter_runtime_dir" / f"jpserver-{server.pid}.json"
            wait_until(lambda: server.poll() is not None or _port_in(record))
            assert server.poll() is None, (folder / "jupyter.log").read_text()
            yield f"http://127.0.0.1:{_port_in(record)}", token
        finally:
            server.terminate()  # It shuts its kernels down.
            server.wait(TIMEOUT_SECONDS)


def _port_in(record):
    with contextlib.suppress(OSError, ValueError):
        return json.loads(record.read_text())["port"]
    return None


class Notebook:
    """A new notebook at `path`, open in a page of JupyterLab."""

    def __init__(self, page, address, token, path):
        self.page = page
        self.path = path
        kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        cells = [nbformat.v4.new_code_cell() for _ in range(4)]
        nbformat.write(
            nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernelspec}), path
        )
        page.set_default_timeout(TIMEOUT_MS)
        page.goto(f"{address}/lab/workspaces/{path.stem}/tree/{path.name}?token={token}")
        self.wait_for_kernel()
        self.command("application:toggle-left-area")

    def wait_for_kernel(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )

    def command(self, name):
        """Run one of JupyterLab's commands, and wait for it."""
        self.page.evaluate("async (name) => { await jupyterapp.commands.execute(name); }", name)

    def on_panel(self, code):
        """Evaluate a JavaScript expression, in which `panel` is the notebook's, and await it."""
        return self.page.evaluate(
            f"async () => {{ const panel = jupyterapp.shell.currentWidget; return await {code}; }}"
        )

    def cell(self, index):
        return self.page.locator(".jp-Notebook .jp-CodeCell").nth(index)

    def start(self, index, code):
        """Put code in a cell, and start to run it."""
        self.page.evaluate(
            """([index, code]) => {
                const notebook = jupyterapp.shell.currentWidget.content;
                notebook.activeCellIndex = index;
                notebook.activeCell.model.sharedModel.setSource(code);
                window.cellRun = jupyterapp.commands.execute("notebook:run-cell");
            }""",
            [index, code],
        )

    def finish(self, index):
        """Wait for the cell that was started, and return its text output."""
        self.page.evaluate("async () => { await window.cellRun; }")
        outputs = self.on_panel(f"panel.content.widgets[{index}].model.outputs.toJSON()")
        return "".join("".join(each.get("text", each.get("ename", ""))) for each in outputs).strip()

    def run(self, index, code):
        self.start(index, code)
        return self.finish(index)

    def evaluate(self, expression):
        """Return the text of a Python expression, from the kernel, without using a cell."""
        request = json.dumps({"code": "", "user_expressions": {"x": expression}, "silent": True})
        reply = self.on_panel(f"panel.sessionContext.session.kernel.requestExecute({request}).done")
        result = reply["content"]["user_expressions"]["x"]
        assert result["status"] == "ok", result
        return result["data"]["text/plain"]

    def canvas(self, index):
        """Wait until a cell shows the editor, at rest and taking input, and return its canvas."""
        view = self.cell(index).locator(".glife-widget:not(.glife-broadcast)")
        canvas = view.locator("canvas[data-exact=true]")
        expect(canvas).to_be_visible(timeout=TIMEOUT_MS)
        return canvas

    def save(self):
        """Save the notebook, and return it as nbformat reads it."""
        self.on_panel("panel.context.save()")
        return nbformat.read(self.path, as_version=4)
