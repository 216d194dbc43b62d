import contextlib
import os

import pytest

pytest.register_assert_rewrite("counting", "controllers", "network", "release")

from fabric import Fabric  # noqa: E402
from kube import Kube  # noqa: E402
from release import Release  # noqa: E402


@contextlib.contextmanager
def new_release(folder):
    """Whatever a test does, no server may crash or look dead, and no policy may be in the way."""
    with (
        Fabric(folder) as fabric,
        contextlib.closing(Kube(fabric, folder)) as kube,
        contextlib.closing(Release(kube)) as release,
    ):
        try:
            yield release
        finally:
            print(kube.logs())  # pytest shows it if a test has failed.
        assert {pod.name: pod.faults for pod in kube.history if pod.faults} == {}
        servers = [pod for pod in kube.history if pod.spec.get("restartPolicy") != "Never"]
        assert {pod.name: pod.exits for pod in servers if pod.exits} == {}
        assert kube.denied() == release.expected_denials


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """A plain `helm install`, which a module's tests share and leave in working order."""
    with new_release(tmp_path_factory.mktemp("plain")) as release:
        yield release.install({})


@pytest.fixture
def release(tmp_path):
    """One of which nothing is installed yet. Too slow for every run of the tests."""
    if os.environ.get("LIVEGRID_DEPLOY") != "all":
        pytest.skip("this runs with LIVEGRID_DEPLOY=all, as in ./dev check-all")
    with new_release(tmp_path) as release:
        yield release
