import contextlib

import pytest

pytest.register_assert_rewrite("cluster", "versions")

from cluster import Cluster  # noqa: E402
from harness import Sandbox  # noqa: E402
from versions import VERSIONS  # noqa: E402


@pytest.fixture(params=VERSIONS, ids=str)
def version(request):
    return request.param


@pytest.fixture
def cluster(tmp_path):
    """A cluster of which nothing runs yet."""
    with contextlib.closing(Cluster(Sandbox(tmp_path))) as cluster:
        yield cluster
