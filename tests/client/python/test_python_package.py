"""The package as a user gets it, and its manual."""

import re
import shutil
import sys
import tomllib
import venv
from pathlib import Path

import pytest

import livegrid
from harness import DEADLINE, ROOT
from surface import surface

SOURCE = ROOT / "client/python"
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?", re.M | re.S)


@pytest.fixture
def python(sandbox):
    def run(*arguments, program=sys.executable, **options):
        return sandbox.run(*arguments, program=program, **options)

    return run


def test_the_committed_messages_are_those_of_the_proto_files(sandbox):
    committed = SOURCE / "livegrid/v1"
    protos = [f"livegrid/v1/{name}.proto" for name in ("admin", "fast", "simple", "types")]
    made = sandbox.folder / "livegrid/v1"
    made.mkdir(parents=True)
    outputs = ["--pyi_out=.", "--include_imports", "-o", made / "messages.binpb"]
    sandbox.run("-I", ROOT / "proto", *outputs, *protos, program="protoc")
    assert len(files := list(made.iterdir())) == 5
    for file in files:
        same = file.read_bytes() == (committed / file.name).read_bytes()
        assert same, f"{file.name} is out of date: see {committed}/__init__.py"


def test_the_installed_package_runs_the_examples_of_the_manual(sandbox, server, python):
    source = shutil.copytree(SOURCE, sandbox.folder / "source")
    venv.create(sandbox.folder / "venv", system_site_packages=True)
    installed = sandbox.folder / "venv/bin/python"
    python("-m", "pip", "install", "--no-index", "--no-build-isolation", source, program=installed)
    assert len(list(sandbox.folder.glob("venv/lib/*/site-packages/livegrid/py.typed"))) == 1
    project = tomllib.loads((SOURCE / "pyproject.toml").read_text())["project"]
    assert project["version"] == livegrid.__version__

    examples = EXAMPLE.findall((ROOT / "docs/python.md").read_text())
    assert len(examples) >= 6
    program = "print('---')\n".join(code for code, _ in examples)
    program = program.replace('"127.0.0.1:7400"', f'"{server.address}", timeout={DEADLINE}')
    result = python(sandbox.file("examples.py", program), program=installed)
    assert result.stdout.split("---\n") == [shown for _, shown in examples]


def test_the_public_names_are_as_promised():
    """After an addition, run surface.py to renew the file. Nothing in it may change or go."""
    assert list(surface()) == Path(__file__).with_name("surface.txt").read_text().splitlines()


def test_only_data_frames_need_pandas(grid, common_server, python):
    program = f"""
import sys
sys.modules["pandas"] = None
import livegrid
grid = livegrid.connect("{common_server.address}", timeout={DEADLINE})
grid.write("t", [{{"id": 1.0}}])
copy = grid.copy("select id from t")
print(list(copy))
copy.to_pandas()
"""
    result = python("-c", program, env={"PYTHONPATH": SOURCE}, status=1)
    assert result.stdout == "[{'id': 1}]\n"
    assert result.stderr.endswith("to_pandas() needs pandas: install livegrid[pandas]\n")


def test_a_process_forked_with_a_connection_open_is_refused(grid, common_server, python):
    program = f"""
import multiprocessing
import livegrid

def connect():
    return livegrid.connect("{common_server.address}", timeout={DEADLINE})

def attempt(call):
    try:
        print(call(), flush=True)
    except livegrid.FailedPreconditionError as error:
        print(str(error).partition(",")[0], flush=True)

def forked(call):
    child = multiprocessing.get_context("fork").Process(target=attempt, args=[call])
    child.start()
    child.join()

with connect() as grid:
    copy = grid.copy("select id from t")
    grid.write("t", dict(id=1))
    forked(connect)
    forked(lambda: grid.write("t", dict(id=2)))
    forked(lambda: grid.sql("delete from t"))
    forked(grid.barrier)
    forked(grid.close)
    grid.write("t", dict(id=3))
    grid.barrier()
    print(list(copy), flush=True)
forked(lambda: len(connect().sql("select * from t")))
"""
    assert python("-c", program, env={"PYTHONPATH": SOURCE}).stdout.splitlines() == [
        *["this process was forked while a connection was open"] * 4,
        "None",
        "[{'id': 1}, {'id': 3}]",
        "2",
    ]


def test_the_benchmark_runs_and_leaves_no_table(grid, common_server, python):
    flags = ["--server", common_server.address, "--rows", 500, "--timeout", DEADLINE]
    result = python(SOURCE / "benchmark.py", *flags, env={"PYTHONPATH": SOURCE})
    assert re.search(r"^updates into a copy +2,000 +[\d,]+ +[\d,]+$", result.stdout, re.M)
    assert [table["name"] for table in grid.sql("show tables")] == ["t"]
