import pytest

from tests.editor.driver import EditorDriver


@pytest.fixture
def driver(tmp_path):
    with EditorDriver(tmp_path / "home") as made:
        yield made
