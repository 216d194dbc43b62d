"""The build's compile commands for Clang, which cannot read GCC's precompiled headers."""

import json
import shlex
import subprocess
from pathlib import Path

CLANG = "clang++-19"


def precompile(command: list[str], header: str, result: Path) -> None:
    """Precompiles `header` with the options of a command that includes it."""
    options = [word for word in command if word.startswith(("-D", "-O", "-f", "-std=", "-pthread"))]
    as_header = ["-w", "-fpch-instantiate-templates", "-x", "c++-header", header, "-o", str(result)]
    subprocess.run([CLANG, *options, *as_header], check=True)


def write_commands(build: Path, folder: Path, sources: set[Path]) -> None:
    """Writes the commands of `sources` into `folder`, with the headers that they need."""
    folder.mkdir(exist_ok=True)
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {
        entry["file"]: entry.get("arguments") or shlex.split(entry["command"]) for entry in entries
    }
    precompiled: dict[str, Path] = {}
    written = []
    for entry in entries:
        if Path(entry["file"]).resolve() not in sources:
            continue
        command = [word for word in commands[entry["file"]] if not word.startswith("--param=")]
        if "-include" in command:
            place = command.index("-include")
            header = command[place + 1]
            if header not in precompiled:
                precompiled[header] = folder / f"{len(precompiled)}.pch"
                precompile(commands[f"{header}.cxx"], header, precompiled[header])
            command[place : place + 2] = ["-include-pch", str(precompiled[header])]
        written.append(
            {"directory": entry["directory"], "file": entry["file"], "arguments": command}
        )
    (folder / "compile_commands.json").write_text(json.dumps(written))
