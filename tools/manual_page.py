"""Prints livegrid(1), made from the help of the program whose path is given."""

import re
import subprocess
import sys
from collections.abc import Iterator

# A term, and its meaning after a gap or on the lines below.
ENTRY = re.compile(r"^  (\S+(?: \S+)*)(.*(?:\n {3,}.*)*)", re.M)
ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti"})


def text(line: str) -> str:
    """The empty glyph in front keeps a leading dot from starting a request."""
    return r"\&" + line.translate(ESCAPES)


def paragraph(block: str) -> Iterator[str]:
    """A block of help is prose, or a heading over indented entries or examples."""
    heading, _, body = block.partition("\n")
    if not body.startswith("  "):
        yield from (".PP", *map(text, block.splitlines()))
    elif heading.startswith("Example"):
        yield from (".PP", text(heading), ".IP", ".EX")
        yield from (text(line.removeprefix("  ")) for line in body.splitlines())
        yield ".EE"
    else:
        yield from (".PP", text(heading))
        for term, meaning in ENTRY.findall(body):
            yield from (".TP", ".B", text(term), text(" ".join(meaning.split())))


def page(program: str) -> Iterator[str]:
    def blocks(*arguments: str) -> list[str]:
        return subprocess.check_output([program, *arguments], text=True).strip().split("\n\n")

    [version] = blocks("--version")
    yield from (f'.TH LIVEGRID 1 "" "{version}"', ".nh", ".ad l")
    yield from (".SH NAME", r"livegrid \- continuous-query data grid", ".SH DESCRIPTION")
    overview = blocks("--help")
    for block in overview:
        yield from paragraph(block)
    yield ".SH COMMANDS"
    [commands] = (block for block in overview if block.startswith("Commands:"))
    for command, _ in ENTRY.findall(commands):
        yield f".SS livegrid {command.translate(ESCAPES)}"
        for block in blocks(command, "--help"):
            yield from paragraph(block)


if __name__ == "__main__":
    print(*page(sys.argv[1]), sep="\n")
