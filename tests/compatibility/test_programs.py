"""What was written against every version still builds, loads and works."""

import re
import shutil

import pytest

from harness import PROGRAM, ROOT, missing, wait_until
from versions import VERSIONS, await_tables

BUILT = PROGRAM.parents[1] / "compatibility"
PLUGINS = ("formula", "mutator")


def built(version, name):
    path = BUILT / str(version) / name
    return path if path.exists() else missing(path)


def with_todays_sdk(version, _):
    return [built(version, f"{name}.so") for name in PLUGINS]


def with_its_own_abi(version, sandbox):
    """As a binary that was built at the time."""
    compiler, sources = shutil.which("cc") or missing("cc"), version.folder / "plugins"
    for name in PLUGINS:
        words = ["-shared", "-fPIC", "-I", sources, "-o", f"{name}.so", sources / f"{name}.c"]
        sandbox.run(*words, program=compiler)
    return [sandbox.folder / f"{name}.so" for name in PLUGINS]


@pytest.mark.parametrize("build", [with_todays_sdk, with_its_own_abi])
def test_plugins(version, sandbox, build):
    paths = ",".join(map(str, build(version, sandbox)))
    server = sandbox.serve("--partitions", 2, "--plugin", paths, "--set", "factor=3")
    server.sql("""
        create table items (id int64 primary key, n int64, name string);
        insert into items values (0, 1, 'ALV'), (1, 2, 'long text'), (2, null, null), (3, 4, '');
        create table requests (id int64 primary key, amount decimal(9, 2));
        insert into requests values (1, 12.5), (2, -3)
    """)
    squares = server.subscribe("select squares(n) as n from items")
    squares.await_rows({(): {"n": 1 + 4 + 16}})
    wait_until(lambda: len(server.sql("show tables")) == 4, "the output tables")
    await_tables(server, {"scaled": [{"id": 1, "n": 6}, {"id": 2, "n": None}, {"id": 3, "n": 12}]})

    server.sql("update items set n = 5 where id = 1; delete from items where id = 3")
    squares.await_rows({(): {"n": 1 + 25}})
    assert server.sql("select squares(n) as n from items") == [{"n": 1 + 25}]
    await_tables(server, {"scaled": [{"id": 1, "n": 15}, {"id": 2, "n": None}]})

    names = server.sql("select bracketed(name) as name from items order by id")
    assert [row["name"] for row in names] == ["[ALV]", "[long text]", None]
    assert "too long" in server.sql_error(f"update items set name = bracketed('{'x' * 31}')")

    done = [{"id": 1, "amount": 12.5}, {"id": 2, "amount": -3}]
    await_tables(server, {"done": done, "requests": []})
    server.process.await_log("moved a request")
    assert re.search(r"^livegrid_.*[_\"]moved.* [1-9]", server.get("/metrics")[1], re.M)


def test_the_c_interface_has_not_changed_within_its_version():
    def code(path):
        return re.sub(r"//.*", "", path.read_text()).split()

    # One that has changed has a new version, and so a folder of its own.
    frozen = [code(version.folder / "plugins/livegrid/abi.h") for version in VERSIONS]
    assert code(ROOT / "common/plugin/livegrid/abi.h") in frozen


def test_a_client_in_cpp(version, server):
    printed = server.sandbox.run(server.address, program=built(version, "client")).stdout
    assert printed == (version.folder / "client.txt").read_text()
