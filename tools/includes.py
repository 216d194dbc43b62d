"""The rules for #include lines: they run one way, and only adapters see outside systems."""

import re
from collections.abc import Iterator
from posixpath import dirname

# What each top folder may include, besides itself. Those not listed may include anything.
MAY_INCLUDE: dict[str, set[str]] = {
    "common": set(),
    "lvc-node": {"common"},
    "gateway": {"common"},
    "client": {"common"},
    "processor": {"client", "common"},
    "cli": {"common", "lvc-node", "gateway", "client", "processor"},
}
TOP_FOLDERS = {*MAY_INCLUDE, "examples", "tests", "tools"}
PROGRAMS = {"cli", "examples"}  # They wire adapters to the rest.

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')
OUTSIDE_SYSTEM = re.compile(r"(grpc|grpcpp|grpc\+\+|google/protobuf|boost)/|zmq\w*\.h|.*\.pb\.h$")
# A user's plugin is built with the SDK and the standard library alone, and so are the bundled ones.
SDK_FOLDERS = ("processor/sdk", "common/plugin")  # Where <livegrid/...> is found.
STANDARD_OR_SDK = re.compile(r"\w+$|livegrid/")
ADAPTER = re.compile(r"common/wire/|tests/|.*/adapters/")


def includes(text: str) -> Iterator[tuple[int, bool, str]]:
    """Each include's line number, whether it is in quotes, and its target."""
    for number, line in enumerate(text.splitlines(), 1):
        if match := INCLUDE.match(line):
            yield number, match[1] == '"', match[2]


def broken_rule(path: str, quoted: bool, target: str) -> str | None:
    source_top, target_top = path.split("/")[0], target.split("/")[0]
    if OUTSIDE_SYSTEM.match(target):
        return None if ADAPTER.match(path) else "only adapters may include it"
    if ".." in target.split("/") or (quoted and target_top not in TOP_FOLDERS):
        return "write the path from the root, or a library's header in <>"
    if path.startswith(("processor/sdk/", "processor/plugins/")):
        own = path.startswith("processor/plugins/") and dirname(target) == dirname(path)
        if not own and not STANDARD_OR_SDK.match(target):
            return "the SDK and the plugins may include only the SDK and the standard library"
    if target_top not in TOP_FOLDERS:
        return None
    if target_top != source_top and target_top not in MAY_INCLUDE.get(source_top, TOP_FOLDERS):
        return f"{source_top} may not include {target_top}"
    if ADAPTER.match(target) and not ADAPTER.match(path) and source_top not in PROGRAMS:
        return "only adapters and programs may include an adapter"
    return None


def check(path: str, text: str) -> list[str]:
    """The findings for the file at `path`, which is relative to the root."""
    return [
        f"{path}:{number}: {target}: {rule}"
        for number, quoted, target in includes(text)
        if (rule := broken_rule(path, quoted, target))
    ]
