"""Lints the given files and folders, or the whole tree. Run it as `./dev lint`."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import includes
from tidy import Tidy

ROOT = Path(__file__).resolve().parent.parent
SCRIPTS = ("dev", ".ci/run")
NPM_TOOLS = ROOT / "node_modules/.bin"
OUTPUTS = ("build", "client/js/dist", "client/python/build", "client/python/dist")
# What each version of the formats left behind. It never changes, not even for a new lint.
VERSIONS = sorted(ROOT.glob("tests/compatibility/v[0-9]*"))
# Each is checked as a whole, with the tsconfig.json in this folder.
TYPESCRIPT_PROJECTS = {
    "client/js/src/": "client/js",
    "gateway/console/": ".",
    "examples/flights/": ".",
}
NOT_INSTALLED: set[str] = set()  # The tools that a check has wanted and not found.


def is_source(path: Path) -> bool:
    hidden = path.name.startswith(".") and path.name != ".ci"
    made = path.name == "node_modules" or str(path.relative_to(ROOT)) in OUTPUTS
    return not hidden and not made and path not in VERSIONS


def files_under(path: Path) -> Iterator[str]:
    if not path.is_dir():
        yield str(path.relative_to(ROOT))
        return
    for child in sorted(path.iterdir()):
        if is_source(child):
            yield from files_under(child)


def tool(command: str, files: list[str]) -> Iterator[str]:
    """What a tool says if it fails."""
    words = command.split()
    if not files:
        return
    if shutil.which(words[0]) is None:
        NOT_INSTALLED.add(words[0])
        return
    result = subprocess.run([*words, *files], cwd=ROOT, capture_output=True, text=True)
    if result.returncode != 0:
        yield (result.stdout + result.stderr).strip() or f"`{command}` failed"


def cpp_layout(files: list[str]) -> Iterator[str]:
    for output in tool("clang-format-19 --dry-run --Werror --ferror-limit=1", files):
        places = [line.split(": ")[0] for line in output.splitlines() if "-Wclang-format" in line]
        yield from [f"{place}: run ./dev format" for place in places] or [output]


def types(files: list[str]) -> Iterator[str]:
    for sources, project in TYPESCRIPT_PROJECTS.items():
        if any(file.startswith(sources) for file in files):
            yield from tool("tsc --noEmit --strict --project", [project])


def api(folders: list[str]) -> Iterator[str]:
    yield from tool("buf lint", folders)
    for version in VERSIONS:
        yield from tool(f"buf breaking --against {version.relative_to(ROOT)}/api.binpb", folders)


def checks(files: list[str], options: argparse.Namespace) -> dict[str, Iterable[str]]:
    cpp = [file for file in files if file.endswith((".cc", ".h"))]
    python = [file for file in files if file.endswith(".py")]
    script = [file for file in files if file.endswith((".ts", ".js", ".mjs"))]
    if options.format:
        return {
            "C++": tool("clang-format-19 -i", cpp),
            "Python": tool("ruff format", python),
            "JavaScript": tool("prettier --write", script),
        }
    typed = [file for file in python if not file.startswith("tests/")]
    shell = [file for file in files if file.endswith(".sh") or file in SCRIPTS]
    proto = ["proto"] if any(file.startswith("proto/") for file in files) else []
    tidy = Tidy(ROOT, ROOT / "build/release", options.analyzer, options.jobs)
    return {
        "clang-format": cpp_layout(cpp),
        "includes": (f for file in cpp for f in includes.check(file, (ROOT / file).read_text())),
        "ruff check": tool("ruff check --output-format=concise", python),
        "ruff format": tool("ruff format --check", python),
        "mypy": tool("mypy --strict", typed),
        "prettier": tool("prettier --check", script),
        "tsc": types(script),
        "eslint": tool("eslint --max-warnings=0", script),
        "shellcheck": tool("shellcheck --external-sources --format=gcc", shell),
        "buf": api(proto),
        "clang-tidy": tidy.check(cpp),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT])
    parser.add_argument("--analyzer", action="store_true", help="run clang-analyzer-* too")
    parser.add_argument("--format", action="store_true", help="rewrite the layout instead")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    for path in options.paths:
        if not path.exists() or not path.resolve().is_relative_to(ROOT):
            parser.error(f"{path} is not in {ROOT}")
    files = [file for path in options.paths for file in files_under(path.resolve())]

    os.environ["PATH"] = f"{NPM_TOOLS}{os.pathsep}{os.environ['PATH']}"
    failed = set()
    for name, findings in checks(files, options).items():
        for finding in findings:
            print(finding, flush=True)
            failed.add(name)
    verdict = f"failed {', '.join(sorted(failed))}" if failed else "no findings"
    if NOT_INSTALLED:
        verdict += f"; these are not installed and did not run: {', '.join(sorted(NOT_INSTALLED))}"
    if failed or NOT_INSTALLED or not options.format:
        print(f"lint: {verdict}")
    return 1 if failed or (NOT_INSTALLED and os.environ.get("CI") == "true") else 0


if __name__ == "__main__":
    sys.exit(main())
