from contextlib import ExitStack

import pytest

from benchmarks.serving import serving


@pytest.fixture
def serve():
    """Start the real command on a free loopback port; gives its address."""
    with ExitStack() as stack:
        yield lambda gallery, *words: stack.enter_context(serving(gallery, *words))[0]
