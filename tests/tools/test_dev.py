"""./dev on a made-up machine, whose package manager, compiler and test runners only take notes."""

import os
import re
import shutil
import subprocess

import pytest

from harness import DEADLINE, ROOT

LISTS = """
[build]
g++
[cluster]
etcd-server
[test]
prometheus  # a comment
[bench]
redis-server
[package]
[conda-forge]
[conda-forge-node]
"""
PROGRAMS = ["apt-get", "cmake", "ctest", "micromamba", "node", "npm", "systemctl"]


class Machine:
    def __init__(self, folder):
        self.clone, self._bin, self._notes = folder / "clone", folder / "bin", folder / "notes"
        shutil.copytree(ROOT / "tools", self.clone / "tools")
        (self.clone / "deploy").mkdir()
        for name in ("dev", "deploy/list-dependencies.sh", "package-lock.json"):
            shutil.copy(ROOT / name, self.clone / name)
        (self.clone / "deploy/dependencies.txt").write_text(LISTS)
        (self.clone / "node_modules").mkdir()
        self._bin.mkdir()
        self._notes.touch()
        for name in PROGRAMS:
            self.program(name, "")
        self.program("sudo", 'exec "$@"')
        self.has()

    def program(self, name, script):
        (self._bin / name).write_text(f'#!/bin/sh\necho "{name} $*" >> {self._notes}\n{script}\n')
        (self._bin / name).chmod(0o755)

    def has(self, *packages):
        lines = ["config-files etcd-server", *(f"installed {name}" for name in packages)]
        self.program("dpkg-query", "\n".join(f"echo '{line}'" for line in lines))

    def dev(self, *arguments, status=0):
        path = f"{self._bin}:{os.environ['PATH']}"
        result = subprocess.run(
            [self.clone / "dev", *arguments],
            env={"PATH": path, "HOME": self.clone.parent, "JOBS": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=DEADLINE,
        )
        assert result.returncode == status, result.stdout
        return result.stdout

    def calls(self, start):
        return [line for line in self._notes.read_text().splitlines() if line.startswith(start)]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["tset"], 'there is no command "tset"'),
        (["test", "tests/program"], "test takes no arguments"),
        (["check-all", "lint", "msan"], 'check-all has no part "msan"'),
        (["soak", "1h"], 'MINUTES must be a whole number above 0, not "1h"'),
        (["repeat", "0"], 'ROUNDS must be a whole number above 0, not "0"'),
    ],
)
def test_wrong_usage_is_named_before_anything_is_done(machine, arguments, cause):
    assert machine.dev(*arguments, status=2) == f"dev: {cause}; see ./dev --help\n"
    assert machine.calls("") == []


def test_it_installs_only_what_is_missing_and_says_so_in_one_line(machine):
    machine.has("g++")
    machine.dev("build")
    assert machine.calls("apt-get") == []

    machine.has("g++-12")
    machine.program("apt-get", "echo Unpacking")
    assert machine.dev("build") == "dev: installing from Debian, which can take minutes: g++\n"
    assert machine.calls("apt-get install") == ["apt-get install -y --no-install-recommends g++"]


@pytest.mark.parametrize("command", ["build", "demo", "cluster", "test", "lint", "format"])
def test_it_stops_with_the_cause_when_apt_fails(machine, command):
    machine.program("apt-get", "echo 'E: Could not get lock' >&2; exit 100")
    assert "E: Could not get lock\ndev: apt-get failed" in machine.dev(command, status=1)
    assert machine.calls("cmake") == machine.calls("npm") == []


def test_a_failed_npm_is_tried_again(machine):
    machine.program("npm", "exit 1")
    machine.dev("format", status=1)
    machine.dev("format", status=1)
    assert len(machine.calls("npm ci")) == 2


def test_only_the_services_that_it_has_just_started_are_turned_off(machine):
    machine.has("redis-server")
    machine.program("systemctl", '[ "$2 $3" != "is-active prometheus" ]')
    machine.program("cmake", "exit 1")
    machine.dev("test", status=1)
    assert machine.calls("systemctl --quiet disable") == ["systemctl --quiet disable --now etcd"]


def test_packages_are_refused_before_the_build_without_node(machine):
    machine.program("node", "exit 1")
    assert "the packages need Node.js and Helm" in machine.dev("package", status=1)
    assert machine.calls("cmake") == []


def test_repeat_goes_on_after_a_failure_and_names_its_round(machine):
    (machine.clone / "test_it.py").write_text("""
import os, pytest

def test_flaky():
    if not os.path.exists("tried"):
        os.mkdir("tried")
        pytest.fail()

def test_other():
    pytest.skip("helm is missing")
""")
    # Its output ends only when the busy core of the second round has ended too.
    summary = machine.dev("repeat", "2", "-n0", status=1).partition("== summary\n")[2]
    assert summary.splitlines()[:3] == [
        "skipped    2: helm is missing",
        "CONTRIBUTING.md says where to get what is missing.",
        "FAILED in round-1: test_it.test_flaky",
    ]
    assert re.search(r"^round 1 +FAILED .*\nround 2, busy core +ok ", summary, re.M)
    assert summary.endswith("\n1 passed, 1 failed, 2 skipped\n")
