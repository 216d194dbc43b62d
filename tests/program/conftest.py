import pytest

pytest.register_assert_rewrite("harness")

from harness import Sandbox  # noqa: E402


@pytest.fixture
def sandbox(tmp_path):
    sandbox = Sandbox(tmp_path)
    yield sandbox
    sandbox.close()


@pytest.fixture
def server(sandbox):
    return sandbox.serve()
