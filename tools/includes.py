"""The rules for #include lines: they run one way, and only adapters see outside systems."""

import re
from collections.abc import Iterator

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
OUTSIDE_SYSTEM = re.compile(
    r"(grpc|grpcpp|grpc\+\+|google/protobuf|rocksdb|boost)/|zmq\w*\.h|.*\.pb\.h$"
)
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
