"""Runs each case of the *.cases.mjs files in a Node of its own, and the manual's examples."""

import json
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from access import Access
from harness import DEADLINE, ROOT, Sandbox, missing, wait_until

HERE = Path(__file__).parent
MODULES = ROOT / "node_modules"
CASES = [
    pytest.param(path, name, id=f"{path.name.split('.')[0]}: {name}")
    for path in sorted(HERE.glob("*.cases.mjs"))
    for name in re.findall(r'^test\(\s*"(.*?)"', path.read_text(), re.M)
]


@pytest.fixture(scope="module", autouse=True)
def tools():
    if not (shutil.which("node") and (MODULES / "ws").exists()):
        missing("node or node_modules")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """What support.mjs takes as its settings."""
    sandbox = Sandbox(tmp_path_factory.mktemp("javascript"))
    try:
        access = Access(sandbox)
        yield {
            "open": sandbox.serve().http_address,
            "guarded": access.serve().http_address,
            "secret": access.secret,
            "dead": sandbox.reserve_port(),
        }
    finally:
        sandbox.close()


def run(*command, cwd=ROOT):
    """Node must end by itself, so a socket or timer that is left over fails the test."""
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=DEADLINE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(("path", "name"), CASES)
def test_case(shared, path, name):
    assert run("node", path, name, json.dumps(shared)).endswith("passed\n")


def test_writes_are_applied_once_through_a_killed_server(sandbox):
    server = sandbox.serve()
    server.sql("create table t (id int64 primary key)")
    writer = sandbox.start(
        HERE / "steady_writer.mjs",
        server.http_address,
        program="node",
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )

    def count():
        return server.column("select count(*) from t")[0]

    for _ in range(2):
        before = count()
        wait_until(lambda before=before: count() > before, "more rows")
        server.process.kill()
        server.start()
    output, _ = writer.popen.communicate(timeout=DEADLINE)
    writer.wait()
    assert json.loads(output) == {"given": count(), "rowsWritten": count(), "refused": 0}


def test_a_bundle_for_browsers_needs_no_package(tmp_path):
    sources = shutil.copytree(ROOT / "client/js/src", tmp_path / "src")
    flags = ["--bundle", "--minify", "--format=esm", "--outfile=out.js", "--metafile=meta.json"]
    run("esbuild", sources / "index.ts", *flags, cwd=tmp_path)
    assert json.loads((tmp_path / "meta.json").read_text())["outputs"]["out.js"]["imports"] == []


SHOW_ORDERS = """
const { JSDOM } = await import("jsdom");
const { window } = new JSDOM();
Object.assign(globalThis, { window, document: window.document });
globalThis.navigator ??= window.navigator;
const { createRoot } = await import("react-dom/client");
const page = window.document.createElement("div");
const root = createRoot(page);
root.render(<Orders above={1000} />);
while (!page.querySelector(".live")) await new Promise((resolve) => setTimeout(resolve));
console.log(page.innerHTML); // > <ul class="live"><li>5000</li><li>7000</li></ul>
root.unmount();
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed")
    run("npm", "pack", "--offline", "--workspace=livegrid", f"--pack-destination={folder}")
    with tarfile.open(next(folder.glob("livegrid-*.tgz"))) as archive:
        archive.extractall(folder)
    return folder / "package"


def test_the_public_names_are_as_promised(package):
    """After an addition, run surface.mjs to renew the file. Nothing in it may change or go."""
    surface = run("node", HERE / "surface.mjs", package / "dist/index.d.ts")
    assert surface == (HERE / "surface.txt").read_text()


def test_the_manual_holds_for_the_packed_package(sandbox, package, tmp_path):
    installed = tmp_path / "node_modules"
    shutil.copytree(package, installed / "livegrid")
    for name in ("ws", "react", "react-dom", "jsdom", "@types"):
        (installed / name).symlink_to(MODULES / name)
    sandbox.file("package.json", '{"type": "module"}')

    page = (ROOT / "docs/javascript.md").read_text()
    blocks = re.findall(r"^```(tsx?)\n(.*?)^```", page, re.M | re.S)
    sandbox.file("typed.tsx", "".join(code for _, code in blocks))
    flags = "--noEmit --strict --jsx react-jsx --target es2022 --module nodenext --types react"
    run(MODULES / ".bin/tsc", *flags.split(), "--skipDefaultLibCheck", "typed.tsx", cwd=tmp_path)

    program = "".join(code + SHOW_ORDERS * (language == "tsx") for language, code in blocks)
    address = sandbox.serve().http_address
    sandbox.file("page.tsx", program.replace("127.0.0.1:7480", address))
    run("esbuild", "page.tsx", "--jsx=automatic", "--outfile=page.js", cwd=tmp_path)
    shown = re.findall(r"// > (.*)", program)
    assert len(shown) > 5
    assert run("node", "page.js", cwd=tmp_path).splitlines() == shown
