import pytest

from tests.window.desk import virtual_screen


@pytest.fixture(scope="module", params=[1, 2], ids=["scale 1", "scale 2"])
def display(request):
    with virtual_screen(request.param) as name:
        yield name
