import contextlib

import pytest

import glife


@pytest.fixture
def new_widget(own_home):
    """Makes widgets on the reference engine, and closes them."""
    with contextlib.ExitStack() as stack:

        def make(source="glider", **options):
            if not isinstance(source, glife.Universe):
                options.setdefault("engine", "numpy")
            return stack.enter_context(glife.widget(source, **options))

        yield make
