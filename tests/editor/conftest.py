import pytest

from tests.editor.hands import Hands


@pytest.fixture
def driver(tmp_path):
    with Hands(tmp_path / "home") as made:
        yield made
