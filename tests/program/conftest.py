import contextlib

import pytest

pytest.register_assert_rewrite("harness", "terminal")

from harness import Sandbox  # noqa: E402
from proxy import Proxy  # noqa: E402
from terminal import Terminal  # noqa: E402


@pytest.fixture
def sandbox(tmp_path):
    sandbox = Sandbox(tmp_path)
    yield sandbox
    sandbox.close()


@pytest.fixture
def server(sandbox):
    return sandbox.serve()


@pytest.fixture
def proxy(server):
    with contextlib.closing(Proxy(server)) as proxy:
        yield proxy


@pytest.fixture
def terminal():
    with contextlib.closing(Terminal()) as terminal:
        yield terminal
